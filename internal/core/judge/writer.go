package judge

import (
	"maps"
	"slices"
	"time"

	"revguard/internal/core/fact"
)

// role is the kind of writer that made a deployment.
type role string

const (
	unknown  role = ""
	code     role = "infrastructure code"
	person   role = "a person"
	pipeline role = "a pipeline"
	// nobody makes repairs, which put back what others made.
	nobody role = "revguard"
)

// roles says of each deployment what kind of writer made it.
func roles(deployments []fact.Deployment, pipelines fact.Patterns) []role {
	list := make([]role, len(deployments))
	deployed, shipped := map[string]bool{}, false
	for i, entry := range deployments {
		switch by := entry.By; {
		case entry.Purpose == fact.ForRepair:
			list[i] = nobody
		case by.Tool.Infrastructure():
			list[i] = code
		case by.Tool == "":
		case by.Human(), len(pipelines) > 0 && !by.In(pipelines):
			list[i] = person
		case len(pipelines) == 0 && shipped && !deployed[by.Principal]:
			list[i], deployed[by.Principal] = person, true // A stranger, until it deploys again.
		default:
			list[i], deployed[by.Principal], shipped = pipeline, true, true
		}
	}
	return list
}

// appliedAs returns the principals that infrastructure code has deployed with, up to a deployment.
func (h History) appliedAs(at int) (principals []string) {
	for i, entry := range h.Deployments[:at+1] {
		if h.roles[i] == code && !slices.Contains(principals, entry.By.Principal) {
			principals = append(principals, entry.By.Principal)
		}
	}
	return principals
}

// codePrincipals returns those of them that nobody else is known to deploy with.
func (h History) codePrincipals(at int) []string {
	return slices.DeleteFunc(h.appliedAs(at), func(principal string) bool {
		return h.first(h.Recorded, len(h.Deployments), func(i int) bool { return h.roles[i] != code && h.Deployments[i].By.Principal == principal }) >= 0
	})
}

// SuggestPipelines returns a value for the Pipelines parameter: the principals that,
// with no sign of a person, have moved one service to another revision twice or more.
func SuggestPipelines(timelines ...[]fact.Deployment) []string {
	found := map[string]bool{}
	for _, timeline := range timelines {
		moved := map[string]int{}
		for i, entry := range timeline {
			by := entry.By
			if by.Tool != "" && !by.Tool.Infrastructure() && !by.Human() && (i == 0 || timeline[i-1].Revision != entry.Revision) {
				if moved[by.Principal]++; moved[by.Principal] >= 2 {
					found[by.Principal] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// owner is who first deployed a release.
type owner struct {
	fact.Writer
	role role
	// at is that deployment, and since when it began, if it was recorded.
	at    int
	since time.Time
	// registeredWith is the tool that registered its revision.
	registeredWith fact.Tool
}

// is reports whether the release is writer's own.
func (o owner) is(writer fact.Writer) bool {
	return o.Same(writer) || writer.Tool.Infrastructure() && o.registeredWith == writer.Tool
}

// owner returns who first deployed, before deployment at, the release that fits.
// Where no call is known it is the registrant, whose tool stays unknown.
func (h History) owner(at int, release func(int) bool) owner {
	made := func(i int) bool {
		return h.roles[i] != nobody && !h.Deployments[i].Revival && !h.restart(i) && release(i)
	}
	i := h.first(h.Recorded, at, made)
	// A lower revision may have brought it, unless the service's creation was seen.
	if lower := h.first(0, h.Recorded, release); lower >= 0 && !h.born() {
		if i < 0 || h.revision(lower).RegisteredBy.Principal != h.Deployments[i].By.Principal || h.revision(lower).RegisteredBy.Tool.Infrastructure() {
			i = lower
		}
	}
	if i < 0 {
		return owner{at: -1}
	}
	registrant := h.revision(i).RegisteredBy
	o := owner{Writer: h.Deployments[i].By, role: h.roles[i], at: i, since: h.Deployments[i].Start, registeredWith: registrant.Tool}
	if !o.Known() {
		o.Writer = fact.Writer{Principal: registrant.Principal, Session: registrant.Session}
	}
	return o
}

// imageOwner returns who first deployed the image that deployment of has in a container.
func (h History) imageOwner(at, of int, container string) owner {
	image := h.images[of][container]
	o := h.owner(at, h.withImage(of, container))
	if o.at < 0 { // A repair put it there, from another container.
		o = h.owner(at, func(i int) bool { return h.runs(i, image) })
	}
	// Its first revision need not be one that was deployed.
	first := h.revision(max(o.at, 0))
	for _, revision := range h.Revisions {
		if o.at >= 0 && revision.Ref.Below(first.Ref) && revision.Images[container] == image.name && !image.moving {
			first, o.registeredWith = revision, revision.RegisteredBy.Tool
		}
	}
	return o
}

// contentOwner returns who first deployed the content of deployment of. A copy stands for its source.
func (h History) contentOwner(at, of int) owner {
	if o := h.owner(at, h.withContent(of)); o.at >= 0 {
		return o
	}
	return h.owner(at, h.ran(h.Revisions.Source(h.Deployments[of].Revision)))
}
