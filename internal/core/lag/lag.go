// Package lag finds the jobs that are left behind: pinned to an image which the
// services that once ran it have all left by two releases or more.
package lag

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// fewestReleases is how far behind a job must be. One release is the usual state between a deploy and the next apply.
const fewestReleases = 2

// Service is the revisions that a service has run, oldest first.
type Service struct {
	Subject fact.Subject
	runs    []run
}

type run struct {
	fact.Revision
	since  time.Time
	pushes fact.Pushes
	// rolling says that it counts only if it goes back.
	rolling bool
}

// NewService takes a service's deployments, oldest first. The known revisions that
// are numbered below the first stand for deployments before it, unless it is the service's birth.
func NewService(subject fact.Subject, deployments []fact.Deployment, known fact.Revisions) Service {
	s := Service{Subject: subject}
	if len(deployments) > 0 && !deployments[0].Birth {
		for _, ref := range slices.SortedFunc(maps.Keys(known), fact.Ref.Compare) {
			if ref.Below(deployments[0].Revision) {
				s.runs = append(s.runs, run{Revision: known[ref], since: known[ref].RegisteredAt})
			}
		}
	}
	for i, d := range deployments {
		ran := d.Outcome == fact.Completed || i == 0 && d.Outcome != fact.Failed
		if ran || d.Outcome == fact.Rolling && !d.Waiting {
			s.runs = append(s.runs, run{known[d.Revision], d.Start, d.Pushes, !ran})
		}
	}
	return s
}

// Repositories returns those of a revision's images.
func Repositories(revision fact.Revision) (names []string) {
	for _, image := range revision.Images {
		names = append(names, taskdef.ParseImage(image).Repository)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// imageIn returns a revision's image from a repository, or "".
func imageIn(revision fact.Revision, repository string) string {
	for _, container := range slices.Sorted(maps.Keys(revision.Images)) {
		if name := revision.Images[container]; taskdef.ParseImage(name).Repository == repository {
			return name
		}
	}
	return ""
}

// lead is how far a service is ahead of an image.
type lead struct {
	fact.Lag
	image string
}

// leadOver returns false unless the service runs the image's repository and once ran the image.
func (s Service) leadOver(image taskdef.Image, pinned taskdef.Fingerprint, moving func(string) bool) (lead, bool) {
	// Each image's place in the order in which the service first ran them, under each of its names.
	places, digests, count := map[string]int{}, map[int]string{}, 0
	placeOf := func(image taskdef.Image) int {
		for _, name := range slices.Backward(image.Names()) {
			if place := places[name]; place > 0 && (image.Digest == "" || cmp.Or(digests[place], image.Digest) == image.Digest) {
				return place
			}
		}
		return 0
	}
	var found lead
	last, shared := 0, false
	for _, r := range s.runs {
		name := imageIn(r.Revision, image.Repository)
		ran := taskdef.ParseImage(name)
		ran.Digest = cmp.Or(ran.Digest, r.pushes[name].Digest)
		place := placeOf(ran)
		if r.rolling && place == 0 {
			continue
		}
		if found.image = name; name == "" {
			continue
		}
		if place == 0 {
			count++
			place = count
		}
		digests[place] = cmp.Or(digests[place], ran.Digest)
		for _, name := range ran.Names() {
			places[name] = place
		}
		if tagged := ran.Repository + ":" + ran.Tag; ran.Digest != "" && moving(tagged) {
			delete(places, tagged) // Next time it may mean another image.
			found.image = taskdef.Pin(name, ran.Digest)
		}
		if place != last {
			found.Previous, last = found.To, place
		}
		if place == placeOf(image) && !shared { // Best of all is the job's very revision.
			found.Was, shared = r.Ref, r.Content == pinned
		}
		if found.Releases < fewestReleases {
			found.Since = r.since
		}
		if found.Service, found.To, found.Releases = s.Subject, r.Ref, 0; placeOf(image) > 0 {
			found.Releases = place - placeOf(image)
		}
	}
	return found, found.image != "" && placeOf(image) > 0
}

// Of says whether a job that is pinned to a revision is left behind. Pushes has what ECR said that its images
// meant, where that is known. Moving reports an image whose code changes under its name, which is never old.
func Of(pinned fact.Revision, pushes fact.Pushes, services []Service, moving func(image string) bool) (lag fact.Lag, behind bool) {
	images := map[string]string{}
	for _, container := range slices.Sorted(maps.Keys(pinned.Images)) {
		name := pinned.Images[container]
		image := taskdef.ParseImage(name)
		image.Digest = cmp.Or(image.Digest, pushes[name].Digest)
		var leads []lead
		for _, s := range services {
			if found, ok := s.leadOver(image, pinned.Content, moving); ok {
				leads = append(leads, found)
			}
		}
		if len(leads) == 0 || moving(name) {
			continue
		}
		nearest := slices.MinFunc(leads, func(a, b lead) int { return a.Releases - b.Releases })
		if nearest.Releases < fewestReleases {
			continue
		}
		images[container] = nearest.image
		if nearest.Releases > lag.Releases {
			lag = nearest.Lag
			lag.Since = slices.MaxFunc(leads, func(a, b lead) int { return a.Since.Compare(b.Since) }).Since
		}
	}
	lag.From, lag.Images = pinned.Ref, images
	return lag, len(images) > 0
}
