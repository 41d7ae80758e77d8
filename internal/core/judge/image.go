package judge

import (
	"cmp"
	"maps"
	"slices"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// running is an image as one deployment had it.
type running struct {
	name string
	taskdef.Image
	push   fact.Push
	moving bool
}

// asDeployed returns an image as the deployment at a place in the timeline had it, or as any might for -1.
func (d *decision) asDeployed(name string, at int) running {
	image := running{name: name, Image: taskdef.ParseImage(name), moving: d.Settings.Moving(name)}
	if at >= 0 {
		image.push = d.timeline[at].Pushes[name]
	}
	return image
}

func (r running) digest() string {
	if r.Digest != "" {
		return r.Digest
	}
	return r.push.Digest
}

// same reports whether two images have one digest, or one name once spelled out.
// A tag that moves is the same only as far as nothing is known of its digests.
func (r running) same(other running) bool {
	known := r.digest() != "" && other.digest() != ""
	switch {
	case known && r.digest() == other.digest():
		return true
	case r.Repository != other.Repository, r.Tag != other.Tag, r.Digest != "" && other.Digest != "":
		return false
	case r.moving || other.moving:
		return r.moving && other.moving && !known
	}
	return r.name != ""
}

// unedited reports whether code that named one image has not been edited to name the other.
// To pin a tag that moves is an edit, even to the very image that it meant.
func (r running) unedited(other running) bool {
	return r.Image == other.Image || r.moving == other.moving && r.same(other)
}

// counterpart returns the name in deployment i of a container of deployment of, or "".
func (h History) counterpart(i, of int, container string) string {
	if _, ok := h.images[i][container]; ok {
		return container
	}
	pair := [2]int{of, i}
	if h.matches[pair] == nil {
		h.matches[pair] = taskdef.MatchContainers(h.revision(of).Images, h.revision(i).Images)
	}
	return h.matches[pair][container]
}

// imageIn returns the image that deployment i has in a container of deployment of.
func (h History) imageIn(i, of int, container string) running {
	return h.images[i][h.counterpart(i, of, container)]
}

// withImage fits the deployments that have, in that container, the image of deployment of.
func (h History) withImage(of int, container string) func(int) bool {
	return func(i int) bool { return h.imageIn(i, of, container).same(h.images[of][container]) }
}

// runs reports whether deployment i has an image in any container.
func (h History) runs(i int, image running) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(h.images[i])), image.same)
}

// An order says how an image stands to the one that it replaced.
type order int

const (
	unranked order = iota
	older
	newer
)

// swap is a container whose image a move replaced.
type swap struct {
	// container has its name in the revision moved to.
	container string
	to, from  running
	order     order
	// dated says that push times gave the order.
	dated bool
	// owner first deployed the image that was replaced.
	owner owner
}

// swaps returns the containers in which deployment i has another image than its baseline b.
func (h History) swaps(i, b int) (swaps []swap) {
	for _, container := range slices.Sorted(maps.Keys(h.images[i])) {
		was := h.counterpart(b, i, container)
		s := swap{container: container, to: h.images[i][container], from: h.images[b][was]}
		if was == "" || s.to.same(s.from) {
			continue
		}
		s.owner = h.imageOwner(i, b, was)
		// An image's age is when the service first ran it. One that it never ran has none.
		toAge, fromAge := h.first(0, i, h.withImage(i, container)), h.first(0, i, h.withImage(b, was))
		pushed := s.to.push.At.Compare(s.from.push.At)
		s.dated = h.roles[i] == code && s.owner.Known() && !s.owner.is(h.Deployments[i].By) && !s.to.push.At.IsZero() && !s.from.push.At.IsZero() && pushed != 0
		switch {
		case s.dated && pushed < 0, !s.dated && toAge >= 0 && toAge < fromAge:
			s.order = older
		case s.dated, toAge > fromAge:
			s.order = newer
		}
		swaps = append(swaps, s)
	}
	return swaps
}

// sameImages reports whether deployment i swaps no image of deployment b.
func (h History) sameImages(i, b int) bool {
	for container, image := range h.images[i] {
		if was := h.counterpart(b, i, container); was != "" && !image.same(h.images[b][was]) {
			return false
		}
	}
	return true
}

func only(swaps []swap, fits func(swap) bool) []swap {
	return slices.DeleteFunc(slices.Clone(swaps), func(s swap) bool { return !fits(s) })
}

func inOrder(o order) func(swap) bool { return func(s swap) bool { return s.order == o } }

// retagged returns those of some images whose tag ECR has moved since a deployment ran them. Each
// comes with the name that pins it to what ran, or with its own if that was not recorded.
func (d *decision) retagged(ran fact.Deployment, images map[string]string) map[string]string {
	pinned := map[string]string{}
	for name, now := range d.readImages(images) {
		switch then := ran.Pushes[name].Digest; {
		case now.Digest == "", now.Digest == then, d.Subject.IsJob():
		case then != "":
			pinned[name] = name + "@" + then
		case d.Settings.Moving(name) && !ran.Start.IsZero() && now.At.Unix() > ran.Start.Unix():
			pinned[name] = name
		}
	}
	return pinned
}

// pin returns some containers' images, with other names for those that pinned has.
func pin(images, pinned map[string]string) map[string]string {
	result := make(map[string]string, len(images))
	for container, name := range images {
		result[container] = cmp.Or(pinned[name], name)
	}
	return result
}
