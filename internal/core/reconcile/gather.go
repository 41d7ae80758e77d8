package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/state"
	"revguard/internal/core/taskdef"
)

// surveyedImages is how many of its latest deployments a survey asks ECR and ECS about.
const surveyedImages = 3

// gather asks for what the judging of a timeline's new moves takes: their
// revisions, and what their images mean.
func (d *decision) gather(timeline []fact.Deployment) {
	var fresh []*fact.Deployment
	for i, entry := range timeline {
		was := d.before.Judged[entry.Key]
		if !d.concerns(entry) || was == state.JudgedEarlier {
			continue
		}
		baseline := max(0, i-1)
		for baseline > 0 && (timeline[baseline].Outcome == fact.Failed || timeline[baseline].Outcome == fact.Unstarted) {
			baseline--
		}
		d.needRevisions(entry.Start, entry.Revision, timeline[baseline].Revision)
		if (was == "" || was == state.Provisional) && (d.Mode != Surveying || i >= len(timeline)-surveyedImages) {
			fresh = append(fresh, &timeline[i], &timeline[baseline])
		}
	}
	// The guard notes each deployment's digests as it completes. An earlier one's are worth a call only if a tag may have moved.
	unsure := slices.DeleteFunc(slices.Clone(fresh), func(entry *fact.Deployment) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Values(d.Revisions[entry.Revision].Images)), d.rules.Moving)
	})
	if n := len(timeline); n > 0 && d.Mode == Guarding {
		unsure = append(unsure, &timeline[n-1])
	}
	d.noteDigests(unsure)
	for _, entry := range fresh {
		d.notePushes(entry)
	}
}

// concerns reports whether a deployment is one to judge.
func (d *decision) concerns(entry fact.Deployment) bool {
	return !d.beforeInstallation(entry.Start) && !entry.Start.Before(d.Service.Began()) &&
		(len(d.planned) == 0 || entry.Key == PlannedKey)
}

// notePushes keeps what a deployment's images in ECR meant when it began.
func (d *decision) notePushes(entry *fact.Deployment) {
	if entry.Pushes != nil {
		return
	}
	pushes := fact.Pushes{}
	for name, reading := range d.readImages(d.Revisions[entry.Revision].Images) {
		// An image that was pushed later is not the one that was deployed.
		if pushes[name] = reading.Push; reading.At.Unix() > entry.Start.Unix() {
			pushes[name] = fact.Push{}
		}
	}
	if len(pushes) > 0 && d.failure == "" {
		entry.Pushes, d.Pushes[entry.Key] = pushes, pushes
	}
}

// noteDigests keeps the digests that ECS says some deployments ran, once they have completed. That goes before ECR's word.
func (d *decision) noteDigests(entries []*fact.Deployment) {
	read := ReadDigests{Service: d.Service.ARN}
	for _, entry := range entries {
		images := d.Revisions[entry.Revision].Images
		digests, answered := d.digests[entry.ID]
		switch {
		case !d.Service.Movable() || !d.Exists() || !entry.Proven || len(images) == 0 || entry.Pushes.Pinned():
		case !answered && !slices.Contains(read.IDs, entry.ID):
			read.IDs = append(read.IDs, entry.ID)
		case answered:
			d.notePushes(entry)
			pushes := copyOf(entry.Pushes)
			for container, name := range images {
				push := pushes[name]
				if digest := digests[container]; digest != "" && digest != push.Digest {
					pinned := taskdef.Pin(name, digest)
					push = fact.Push{Digest: digest, At: d.readImages(map[string]string{container: pinned})[pinned].At}
				}
				push.Pinned, push.Ran = true, digests[container] != ""
				pushes[name] = push
			}
			if d.failure == "" {
				entry.Pushes, d.Pushes[entry.Key] = pushes, pushes
			}
		}
	}
	if len(read.IDs) > 0 {
		d.try(read)
	}
}

// readImages returns ECR's word on those of a revision's images that are there, or asks for it.
func (d *decision) readImages(images map[string]string) ImagesRead {
	found := ImagesRead{}
	read, reading := d.need.(ReadImages)
	for _, name := range slices.Sorted(maps.Values(images)) {
		if _, _, _, inECR := taskdef.ParseImage(name).ECR(); !inECR {
			continue
		}
		if answer, ok := d.images[name]; ok {
			found[name] = answer
		} else if (reading || d.need == nil) && !slices.Contains(read.Images, name) {
			read.Images, d.need = append(read.Images, name), nil
			d.try(read)
		}
	}
	return found
}

// gone returns those of a revision's images that ECR says are gone or archived.
func (d *decision) gone(images map[string]string) (names []string) {
	for name, reading := range d.readImages(images) {
		if reading.Gone {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// blame returns the blame of the timeline in focus, or asks for what that takes and returns nil.
func (d *decision) blame() *blame.Blame {
	if b := d.folded[d.focused]; b != nil || d.need != nil {
		return b
	}
	record := blame.Record{Deployments: slices.Concat(d.Past, d.timeline), Found: fact.Found{Revisions: d.Revisions}, Bodies: d.bodies}
	search := blame.Search(d.Checkpoint, d.rules, record)
	if i := slices.IndexFunc(d.found, func(f Found) bool { return f.Search.Covers(search) }); i >= 0 {
		record.Elsewhere = d.found[i].Elsewhere
		d.needUnrecorded(record.Deployments)
	} else {
		d.ask(Search{Search: search})
	}
	for _, ref := range blame.Wanted(d.Checkpoint, d.rules, record) {
		d.body(ref)
	}
	if d.need != nil {
		// A finding would want these too, and they cost no further call.
		for _, entry := range d.timeline[max(0, len(d.timeline)-2):] {
			d.body(entry.Revision)
		}
		return nil
	}
	b := blame.Fold(d.Checkpoint, d.rules, record)
	if d.folded[d.focused] = b; !d.Subject.IsJob() {
		d.Patched = b.Patched()
	}
	return b
}

// Until the sweeps have read every revision, a move by infrastructure code has the guard read
// nearestEarlier just below the first deployment, and the family's firstEarlier. Any move has it
// read the justBelow under its own, whose events may be on their way.
const nearestEarlier, firstEarlier, justBelow = 60, 5, 5

// needUnrecorded asks for the revisions that bear on the new moves, and that the ledger may not have yet.
func (d *decision) needUnrecorded(deployments []fact.Deployment) {
	for i, entry := range deployments {
		if i == 0 || !d.concerns(entry) || d.before.Judged[entry.Key] != "" || d.Mode != Guarding {
			continue
		}
		for ref := entry.Revision.Step(-1); deployments[i-1].Revision.Below(ref) &&
			ref.Distance(entry.Revision) <= justBelow; ref = ref.Step(-1) {
			d.needRevisions(entry.Start, ref)
		}
		if !entry.By.Tool.Infrastructure() || !d.Control.BackfilledAt.IsZero() {
			continue
		}
		for _, earlier := range deployments[:i] {
			d.needRevisions(time.Time{}, earlier.Revision)
		}
		first := cmp.Or(d.Checkpoint.Floor, deployments[0].Revision)
		for n := first.Number - 1; n > 0; n-- {
			if first.Number-n > nearestEarlier {
				n = min(n, firstEarlier)
			}
			d.needRevisions(time.Time{}, fact.Ref{Family: first.Family, Number: n})
		}
	}
}
