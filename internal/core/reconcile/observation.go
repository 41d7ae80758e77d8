package reconcile

import (
	"maps"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
)

// Observation is the answer to a step, or an operator's word.
type Observation interface{ apply(*decision) }

// readings are what observations leave that is not stored.
type readings struct {
	// live is the latest reading of the subject, and lastLook the same if nothing came after it.
	live, lastLook           *SubjectRead
	lookedFor                []fact.Ref
	bodies                   BodiesRead
	images                   ImagesRead
	found                    []Found
	digests                  DigestsRead
	ownStack                 *StackRead
	tasks                    *TasksRead
	alarms                   []AlarmsRead
	lookUps                  []CallsRead
	failed                   []ReadFailed
	targets                  map[taskdef.Fingerprint]Target
	longHistory              *HistoryRead
	hooksRead, answerRefused bool
	lagsRead                 bool
	planned                  []fact.Deployment
	request                  *Request
	order                    *Order
	// answer is how an order ended, and retry why the work must stop for now.
	answer *Done
	retry  *Retry
}

// SubjectRead is a subject as AWS shows it now.
type SubjectRead struct {
	fact.Reading
	// Before is that of the step, and Self who would make that write.
	Before Write
	Self   fact.Writer
}

func (o SubjectRead) apply(d *decision) {
	d.Observe(o.Reading)
	d.live, d.lastLook = &o, &o
}

// RevisionsRead has what is known of each revision that was asked for.
type RevisionsRead fact.Revisions

func (o RevisionsRead) apply(d *decision) {
	for ref, revision := range o {
		revision.Ref = ref
		d.Revisions[ref], d.lookedFor = d.Revisions[ref].Merge(revision), append(d.lookedFor, ref)
	}
}

// BodiesRead has each definition that was asked for, or nil if nobody has it.
type BodiesRead map[fact.Ref]*taskdef.Definition

func (o BodiesRead) apply(d *decision) { maps.Copy(d.bodies, o) }

// ImagesRead has ECR's answer about each image that was asked for.
type ImagesRead map[string]fact.ImageReading

func (o ImagesRead) apply(d *decision) { maps.Copy(d.images, o) }

// DigestsRead has what ECS says that each deployment ran, by its id and then by container.
type DigestsRead map[string]map[string]string

// Answering returns the digests with an entry for each deployment that a step asked about, though ECS had none to give.
func (o DigestsRead) Answering(step ReadDigests) DigestsRead {
	all := DigestsRead{}
	for _, id := range step.IDs {
		all[id] = o[id]
	}
	return all
}

func (o DigestsRead) apply(d *decision) {
	d.digests = copyOf(d.digests)
	maps.Copy(d.digests, o)
}

// TasksRead has a service's tasks that have failed lately.
type TasksRead []fact.FailedTask

func (o TasksRead) apply(d *decision) { d.tasks = &o }

// AlarmsRead names an alarm that was in ALARM in the time asked about, if any was.
type AlarmsRead struct {
	ReadAlarms
	Alarm string
}

func (o AlarmsRead) apply(d *decision) { d.alarms = append(d.alarms, o) }

// ReadFailed says that AWS did not answer a read. Its Cause may be shown to anyone.
type ReadFailed struct {
	Read  Read
	Cause string
}

func (o ReadFailed) apply(d *decision) { d.failed = append(d.failed, o) }

// StackRead is the CloudFormation stack that owns a service.
type StackRead fact.Stack

func (o StackRead) apply(d *decision) { d.ownStack = &o }

// CallsRead is what CloudTrail said of the subject at some time.
type CallsRead struct {
	fact.LookUp
	At time.Time
	fact.Calls
}

func (o CallsRead) apply(d *decision) {
	if d.lookUps = append(d.lookUps, o); !d.Subject.IsJob() {
		d.Service = d.Service.Merge(o.Service)
	}
	for _, naming := range o.Namings {
		d.Job = d.Job.Named(naming)
	}
	if ref := o.Revision.Ref; !ref.IsZero() {
		d.Revisions[ref] = d.Revisions[ref].Merge(o.Revision)
		d.Job = d.Job.CausedBy(o.Revision)
	}
	d.AskAgain[o.Key] = o.At.Add(askEvery)
	if waited := o.At.Sub(o.To); o.Denied || waited >= liftsWithin || waited >= askFor-fact.CallReach && !o.Failed {
		d.AskAgain[o.Key] = time.Time{}
	}
}

// Found answers a Search.
type Found struct {
	Search fact.Search
	fact.Found
}

func (o Found) apply(d *decision) {
	d.found = append(d.found, o)
	for ref, revision := range o.Revisions {
		d.Revisions[ref] = d.Revisions[ref].Merge(revision)
	}
}

// HistoryRead is a service's deployments as far back as anyone knows them, oldest first.
type HistoryRead struct {
	Deployments []fact.Deployment
	Revisions   fact.Revisions
}

func (o HistoryRead) apply(d *decision) { d.longHistory = &o }

// Target is some content, and where that stands in ECS.
type Target struct {
	// Content is nil if neither the ledger nor ECS has it.
	Content *taskdef.Definition
	// Source is the revision that a copy would name as its own. SettingsFrom is the other, if it is a merge of two.
	Source, SettingsFrom fact.Ref
	// Replaces is the revision that a repair takes the subject off.
	Replaces fact.Ref
	// Followed says that a job follows the family. Above is set if therefore no revision below it will do.
	Followed bool
	Above    fact.Ref
	// Active is an ACTIVE revision with the content. If there is none it is nil,
	// and Latest is the family's highest ACTIVE revision, if it has one.
	Active *taskdef.Definition
	Latest fact.Ref
}

func (o Target) apply(d *decision) { d.targets[o.Content.Fingerprint()] = o }

// Updated says that AWS accepted an Update. Reply is zero for a rule or schedule.
type Updated struct {
	Update
	Reply fact.Snapshot
}

func (o Updated) apply(d *decision) {
	primary, _ := o.Reply.Primary()
	o.Intent.Done, o.Intent.Deployment = true, primary.ID
	d.Intents = append(withoutIntent(d.Intents, o.Intent), o.Intent)
	if d.answer = (&Done{}); d.Subject.IsJob() {
		d.Job = d.Job.Repointed(o.From, o.Intent)
	} else {
		// The reply shows any deploy that slipped in, and judgeMoves reports it.
		d.Service = d.Service.Merge(o.Reply.Facts())
	}
}

// NotWritten says that a write certainly did nothing. Unless it is Final, it may work later.
type NotWritten struct {
	// Intent has only its Finding if the write was a Register.
	Intent fact.Intent
	Cause  string
	Final  bool
}

func (o NotWritten) apply(d *decision) {
	d.Intents = withoutIntent(d.Intents, o.Intent)
	if !o.Final {
		d.retry = &Retry{After: retryTime, Why: o.Cause}
		return
	}
	d.answer = &Done{Err: &FailedError{o.Cause}}
	if c := d.byID(o.Intent.Finding); c != nil && c.Pending && d.Mode == Guarding {
		settle(c, finding.Failed, o.Cause)
	}
}

func withoutIntent(intents []fact.Intent, intent fact.Intent) []fact.Intent {
	return slices.DeleteFunc(slices.Clone(intents), func(n fact.Intent) bool {
		return n.Finding == intent.Finding && n.Over == intent.Over && n.Target == intent.Target && n.At.Equal(intent.At)
	})
}

// Accept is an operator's word that some findings, by id, need no more attention.
type Accept struct {
	IDs []string
	finding.Acceptance
}

func (o Accept) apply(d *decision) {
	d.accept = o
	o.close(d)
}

func (o Accept) close(d *decision) {
	for _, id := range o.IDs {
		if c := d.byID(id); c != nil && c.State == finding.Open {
			c.State, c.Accepted = finding.Closed, o.Acceptance
			d.noteAccepted(c.Key, o.By)
		}
	}
}

// noteAccepted records, as a fact that blame can read, that a deployment was meant.
func (d *decision) noteAccepted(key string, by fact.Writer) {
	if key != "" && !slices.ContainsFunc(d.Intents, func(n fact.Intent) bool { return n.Purpose == fact.ToAccept && n.Deployment == key }) {
		d.Intents = append(slices.Clone(d.Intents), fact.Intent{Purpose: fact.ToAccept, At: d.now, By: by, Done: true, Deployment: key})
	}
}

// confirmMissing reads again a subject that one reply said was missing.
func (d *decision) confirmMissing() {
	if !d.MissingSince.IsZero() && !d.waiting(d.MissingSince.Add(fact.StaleFor)) && d.fresh() && d.Mode != Surveying {
		d.dueBy(d.now.Add(time.Minute))
	}
}
