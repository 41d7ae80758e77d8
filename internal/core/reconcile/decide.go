// Package reconcile is the state machine around blame and verdict: what to read, wait
// for, save and do. Decide takes a subject's state and what has been observed, and returns
// the next state and the next step. It does no I/O and reads no clock.
package reconcile

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/settings"
	"revguard/internal/core/state"
	"revguard/internal/core/taskdef"
)

// Mode says who is asking.
type Mode int

// The modes.
const (
	// Guarding is the guard function, which repairs what it may.
	Guarding Mode = iota
	// Operating is an operator's command, which writes only what it is told to.
	Operating
	// Surveying is scan or check, which wait for no event and repair nothing.
	Surveying
)

// Config is what stays the same from one decision to the next.
type Config struct {
	Settings settings.Settings
	Site     finding.Site
	Mode     Mode
}

// State is what is remembered about a subject.
type State = state.Subject

// decision is one call of Decide at work.
type decision struct {
	Config
	State
	readings
	now    time.Time
	before State
	rules  blame.Rules

	// timelines has a service's recent deployments, or those of each target of a job. Timeline is the one in focus.
	timelines [][]fact.Deployment
	timeline  []fact.Deployment
	focused   int
	// folded has the blame of those that have needed it.
	folded map[int]*blame.Blame
	// need is the first read that the decision cannot do without.
	need Read
	// failure is the cause of a read that failed, if the decision has had to do without one.
	failure string
	// gating is the deployment whose finding is the gate's to deal with for now, and no repair's.
	gating string
	// accept is an operator's, which may be for a finding that this decision raises.
	accept Accept
}

// Decide returns a subject's next state and the next step. Seen is all that has
// been observed since the work on the subject began, oldest first; to observe a
// thing again changes nothing. If the step is a Read, the state is the one given.
func Decide(c Config, s State, now time.Time, seen ...Observation) (State, Step) {
	d := &decision{Config: c, State: s, before: s, now: now, rules: blame.RulesOf(c.Settings), folded: map[int]*blame.Blame{}}
	d.Findings, d.Judged, d.Due = slices.Clone(s.Findings), map[string]string{}, time.Time{}
	d.Revisions, d.Pushes, d.AskAgain, d.Trouble = copyOf(s.Revisions), copyOf(s.Pushes), copyOf(s.AskAgain), copyOf(s.Trouble)
	d.bodies, d.targets, d.images = BodiesRead{}, map[taskdef.Fingerprint]Target{}, ImagesRead{}
	for _, observation := range seen {
		if _, ofTheLook := observation.(AlarmsRead); !ofTheLook {
			d.lastLook = nil
		}
		observation.apply(d)
	}
	var step Step
	if d.judge(); d.need == nil {
		step = d.act()
	}
	if d.need != nil {
		return s, d.need
	}
	return d.State, step
}

func copyOf[M ~map[K]V, K comparable, V any](m M) M {
	copied := make(M, len(m))
	maps.Copy(copied, m)
	return copied
}

// judge brings the findings into line with the facts.
func (d *decision) judge() {
	d.confirmMissing()
	if d.order != nil && d.order.Purpose == fact.ToConfirm {
		d.confirm(*d.order)
	}
	if d.Job.Unread() && d.fresh() {
		d.waiting(d.now.Add(time.Minute)) // The read was stale.
	}
	if d.timelines = d.Timelines(); len(d.timelines) == 0 {
		d.timelines = append(d.timelines, nil)
	}
	d.timelines[0] = append(d.timelines[0], d.planned...)
	d.allowDrill(d.timelines[0])
	for _, timeline := range d.timelines {
		d.gather(timeline)
	}
	if d.focus(""); d.need != nil {
		return
	}
	d.foldOccurrences()
	d.followRepairs()
	for d.focused, d.timeline = range d.timelines {
		d.judgeMoves()
	}
	if len(d.planned) > 0 {
		d.judgePlanned(d.planned[0])
		return
	}
	d.accept.close(d)
	d.judgeRevisionsInUse()
	d.judgeImagesInUse()
	d.judgeLags()
	for i := range d.Findings {
		d.closeIfOver(&d.Findings[i])
		d.followGate(&d.Findings[i])
	}
	d.awaitGate()
	d.forget()
}

// focus turns to the timeline that has a deployment, or else the first. It returns the deployment's place there, or -1.
func (d *decision) focus(key string) int {
	d.focused = max(0, slices.IndexFunc(d.timelines, func(timeline []fact.Deployment) bool { return position(timeline, key) >= 0 }))
	d.timeline = d.timelines[d.focused]
	return position(d.timeline, key)
}

// forget drops the notes on deployments that have left the timeline.
func (d *decision) forget() {
	maps.DeleteFunc(d.Pushes, func(key string, _ fact.Pushes) bool {
		_, mayReturn := d.Service.Rollout(key) // An earlier service of this name may yet prove to have been replaced.
		return !mayReturn && d.focus(key) < 0
	})
	maps.DeleteFunc(d.AskAgain, func(key string, _ time.Time) bool {
		deployment, _, _ := strings.Cut(key, " ")
		return d.focus(deployment) < 0
	})
	maps.DeleteFunc(d.Trouble, func(key string, _ []fact.FailedTask) bool { return d.focus(key) < 0 })
	d.Intents = slices.DeleteFunc(slices.Clone(d.Intents), func(n fact.Intent) bool {
		return d.now.Sub(n.At) > time.Hour && !slices.ContainsFunc(d.timelines, func(timeline []fact.Deployment) bool {
			return n.Find(timeline) >= 0
		})
	})
}

// act decides the repairs that are pending, and chooses the next step.
func (d *decision) act() Step {
	answer := d.answerGate()
	repair := d.nextRepair()
	for i := range d.Findings {
		d.endStop(i)
	}
	for i := range d.Findings {
		c := &d.Findings[i]
		c.Forgotten = c.State == finding.Open && d.Revisions[c.From].Forgotten
		// What has not changed keeps its words, or an upgrade would send it again.
		if d.describe(c); i >= len(d.before.Findings) || !reflect.DeepEqual(*c, d.before.Findings[i]) {
			d.Site.Advise(c)
		}
		if c.Pending && d.Due.IsZero() || c.Pending && d.Mode != Guarding {
			d.dueBy(d.now)
		}
	}
	d.Recheck = d.find(func(c finding.Tracked) bool { return c.AwaitsCode() && c.State == finding.Open }) != nil
	switch {
	case d.need != nil:
		return nil
	case d.putOffSurplus():
	case d.retry != nil:
		return *d.retry
	case d.request != nil:
		return d.propose(*d.request)
	case d.order != nil:
		return d.obey(*d.order)
	case answer != nil:
		return answer
	case repair != nil:
		return d.write(*repair)
	}
	return d.tellOfHook()
}

// mostChanged bounds the findings that one decision may raise or revise, since
// its state is saved in one transaction.
const mostChanged = 24

// putOffSurplus takes back the changes to findings that are over the bound, and
// reports whether there were any. The next decision makes them again.
func (d *decision) putOffSurplus() bool {
	var kept []finding.Tracked
	changed := 0
	for i, c := range d.Findings {
		known := i < len(d.before.Findings)
		same := known && reflect.DeepEqual(c, d.before.Findings[i])
		if !same {
			changed++
		}
		if same || changed <= mostChanged || d.Mode == Surveying {
			kept = append(kept, c)
			continue
		}
		if known {
			kept = append(kept, d.before.Findings[i])
		}
		if c.Kind == finding.Unshipped && !known {
			kept = append(kept, c) // They are few, and only their move would raise them again.
		}
		if delete(d.Judged, c.Key); d.before.Judged[c.Key] != "" {
			d.Judged[c.Key] = d.before.Judged[c.Key]
		}
		d.retry = &Retry{Why: "more findings changed than are saved at once"}
		d.dueBy(d.now)
	}
	d.Findings = kept
	return changed > mostChanged && d.request == nil && d.order == nil
}

// find returns the finding that fits, or nil. The pointer is good until the next raise.
func (d *decision) find(fits func(finding.Tracked) bool) *finding.Tracked {
	if i := slices.IndexFunc(d.Findings, fits); i >= 0 {
		return &d.Findings[i]
	}
	return nil
}

func (d *decision) byID(id string) *finding.Tracked {
	return d.find(func(c finding.Tracked) bool { return c.ID == id })
}

// raise adds an open finding.
func (d *decision) raise(at time.Time, key string) *finding.Tracked {
	d.Findings = append(d.Findings, finding.Tracked{Finding: finding.Finding{
		ID: finding.NewID(at, d.Subject, key), Account: d.Site.Account, Region: d.Site.Region,
		Subject: d.Subject, State: finding.Open, Time: at, Count: 1, Drill: d.Subject.IsDrill(),
	}})
	return &d.Findings[len(d.Findings)-1]
}

// setRevisions sets From and To, and asks for the changes again if they moved.
func setRevisions(c *finding.Tracked, from, to fact.Ref) {
	if c.From != from || c.To != to {
		c.From, c.To, c.Changes, c.MoreChanges = from, to, nil, 0
	}
}

func (d *decision) dueBy(at time.Time) {
	if d.Due.IsZero() || at.Before(d.Due) {
		d.Due = at
	}
}

// waiting reports whether it is still too early, and if so asks to decide again then.
func (d *decision) waiting(until time.Time) bool {
	if d.Mode == Surveying || !d.now.Before(until) {
		return false
	}
	d.dueBy(until)
	return true
}

func (d *decision) ignored() bool { return d.Settings.Ignore.Match(string(d.Subject)) }

// beforeInstallation allows for times that were rounded down to a whole second.
func (d *decision) beforeInstallation(at time.Time) bool {
	return at.Unix() < d.Control.InstalledAt.Unix()
}

func position(timeline []fact.Deployment, key string) int {
	return slices.IndexFunc(timeline, func(d fact.Deployment) bool { return d.Key == key })
}
