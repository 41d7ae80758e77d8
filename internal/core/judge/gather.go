package judge

import (
	"maps"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// gather asks for what the judging of a timeline's new moves takes: their
// revisions, and what their images mean.
func (d *decision) gather(timeline []fact.Deployment) {
	for i, entry := range timeline {
		if !d.concerns(entry) || d.before.Judged[entry.Key] == JudgedEarlier {
			continue
		}
		baseline := max(0, i-1)
		for baseline > 0 && timeline[baseline].Outcome == fact.Failed {
			baseline--
		}
		fresh := d.before.Judged[entry.Key] == "" && entry.Purpose != fact.ForRepair
		if entry.Purpose != fact.ForRepair {
			d.needRevisions(entry.Start, entry.Revision, timeline[baseline].Revision)
		}
		if entry.By.Tool.Infrastructure() && d.Mode == Guarding && (fresh || d.now.Sub(entry.Start) < liftsWithin) {
			d.needEarlier(timeline[:i])
		}
		if fresh && (d.Mode != Surveying || i >= len(timeline)-surveyedImages) {
			d.notePushes(&timeline[i])
			d.notePushes(&timeline[baseline])
		}
	}
}

// concerns reports whether a deployment is one to judge.
func (d *decision) concerns(entry fact.Deployment) bool {
	return !d.beforeInstallation(entry.Start) && !entry.Start.Before(d.Service.CreatedAt) && (len(d.planned) == 0 || entry.Key == PlannedKey)
}

const (
	// Until the sweeps have read every revision, a move by infrastructure code has
	// the guard read these many just below the first deployment, and of the family's first.
	nearestEarlier, firstEarlier = 60, 5
	// surveyedImages is how many of its latest deployments a survey asks ECR about.
	surveyedImages = 3
)

// needEarlier asks for the revisions that give images their ages and show what the code has named.
func (d *decision) needEarlier(before []fact.Deployment) {
	before = slices.Concat(d.Past, before)
	for _, entry := range before {
		d.needRevisions(time.Time{}, entry.Revision)
	}
	if len(before) == 0 || !d.Control.BackfilledAt.IsZero() {
		return
	}
	first := before[0].Revision
	for n := first.Number - 1; n > 0; n-- {
		if first.Number-n > nearestEarlier {
			n = min(n, firstEarlier)
		}
		d.needRevisions(time.Time{}, fact.Ref{Family: first.Family, Number: n})
	}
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
	if len(pushes) > 0 {
		entry.Pushes, d.Pushes[entry.Key] = pushes, pushes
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
			read.Images = append(read.Images, name)
			d.need = read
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

// findCode returns the revisions of infrastructure code's that fit, or asks for them.
func (d *decision) findCode(query FindCode) CodeFound {
	for _, found := range d.code {
		if found.Query.Below == query.Below && found.Query.Above == query.Above && found.Query.Most == query.Most && slices.Equal(found.Query.Principals, query.Principals) {
			return found
		}
	}
	if query.Below.Number != 1 {
		d.ask(query)
	}
	return CodeFound{}
}

const (
	// A deployment's writer is asked of CloudTrail every askEvery, until askFor has passed.
	askEvery = 2 * time.Minute
	askFor   = 20 * time.Minute
	// mostLookUps keeps a backlog of deployments without writers from holding the guard up.
	mostLookUps = 3
	// callReach is how far a call's time can be from that of the deployment that it made.
	callReach = 3 * time.Second
)

// askWriter asks CloudTrail who made deployment i of the history, if no event has said and it is time to.
// If the code created the service anew, it asks who deleted the one before.
func (d *decision) askWriter(i int) {
	h := d.history
	if i < h.Recent || d.Mode == Operating {
		return
	}
	entry := h.Deployments[i]
	// A restart has no writer. But if ECS's own event is lost too, it may be the return from a deployment that was never seen.
	rollout, _ := d.Service.Rollout(entry.ID)
	mayReplace := i == h.Recorded && h.unsureBirth && h.roles[i] == code
	if (entry.By.Known() || entry.By.Tool != "") && !mayReplace || entry.Automatic || h.restart(i) && rollout.WasAnnounced() {
		return
	}
	next, asked := d.AskAgain[entry.Key]
	if !asked {
		next = entry.Start.Add(askEvery)
	}
	if asked && (next.IsZero() || d.Mode == Surveying) || d.waiting(next) || d.lookUps >= mostLookUps && d.waiting(d.now.Add(time.Second)) {
		return
	}
	lookUp := LookUp{Key: entry.Key, Calls: []string{"UpdateService"}, From: entry.Start.Add(-callReach), To: entry.Start.Add(callReach)}
	switch {
	case mayReplace:
		lookUp.Calls, lookUp.From = []string{"DeleteService"}, entry.Start.Add(-fact.ReplacedWithin)
	case d.Subject.Kind() == fact.KindRule: // A job's move is found up to a sweep after it was made.
		lookUp.Calls, lookUp.From = []string{"PutTargets"}, entry.Start.Add(-askFor)
	case d.Subject.Kind() == fact.KindSchedule:
		lookUp.Calls, lookUp.From = []string{"UpdateSchedule", "CreateSchedule"}, entry.Start.Add(-askFor)
	case entry.Revival:
		lookUp.Calls, lookUp.From = []string{"StopServiceDeployment", "ContinueServiceDeployment"}, entry.Start.Add(-2*time.Minute)
	case rollout.TaskSet:
		lookUp.Calls = []string{"UpdateServicePrimaryTaskSet"}
	case entry.Start.Sub(d.Service.CreatedAt) < callReach:
		lookUp.Calls = append(lookUp.Calls, "CreateService")
	}
	d.ask(lookUp)
}

// askDeregistrar asks CloudTrail, once, who deregistered a revision if no event has said.
func (d *decision) askDeregistrar(revision fact.Revision) {
	key, at := revision.Ref.String(), revision.DeregisteredAt
	if _, asked := d.AskAgain[key]; !asked && d.Mode == Guarding && !revision.DeregisteredBy.Known() && !at.IsZero() && !d.beforeInstallation(at) {
		d.ask(LookUp{Key: key, Calls: []string{"DeregisterTaskDefinition"}, From: at.Add(-callReach), To: at.Add(callReach)})
	}
}
