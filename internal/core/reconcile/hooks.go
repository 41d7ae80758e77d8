package reconcile

import (
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
)

const (
	// hookEventTime is how long after a deployment began its hook's event is waited for, before ECS is asked.
	hookEventTime = 10 * time.Second
	// hookTime is how long after it began a deployment may yet reach its first hook.
	hookTime = 30 * time.Second
)

type (
	// ReadHooks asks for a HooksRead of the service deployment with that ARN.
	ReadHooks struct {
		isRead
		Deployment string
	}
	// Answer lets a deployment go on from the gate, or rolls it back. Its answer is a HooksRead.
	Answer struct {
		isStep
		Held Held
		Pass bool
	}
	// Tell has people told that the service's hooks and the Gate parameter have come apart. It is its own answer.
	Tell struct {
		isStep
		News fact.HookNews
	}
)

// HooksRead is what has become of a deployment's hooks. Refused says that ECS would not take an Answer.
type HooksRead struct {
	Facts   fact.Service
	Refused bool
}

func (o HooksRead) apply(d *decision) {
	d.Service, d.hooksRead, d.answerRefused = d.Service.Merge(o.Facts), true, o.Refused
}

func (o Tell) apply(d *decision) { d.Service.Hooks.Told, d.Service.Hooks.ToldAt = o.News, d.now }

// awaitGate looks for the hook of a deployment that should meet the gate and is not known to
// have, since its event may be late or lost. Meanwhile its finding is neither told nor repaired.
func (d *decision) awaitGate() {
	entry, setup := lastOf(d.timeline), d.Service.Hooks
	key := entry.Key + " hook"
	next, asked := d.AskAgain[key]
	if !asked {
		next = entry.Start.Add(hookEventTime)
	}
	if _, met := d.Service.Gate(entry.ID); met || next.IsZero() || entry.Outcome != fact.Rolling ||
		entry.Revival || !d.gates(d.State, d.now) ||
		setup.GatedAt.IsZero() && !setup.Others || !d.Service.Movable() || d.now.Sub(entry.Start) > fact.GateTimeout {
		return
	}
	switch {
	case d.hooksRead && d.now.Sub(entry.Start) >= hookTime:
		d.AskAgain[key] = time.Time{}
		return
	case d.hooksRead:
		d.AskAgain[key] = d.now.Add(hookEventTime)
		d.dueBy(d.AskAgain[key])
	case d.waiting(next):
	case d.Mode != Guarding:
		d.dueBy(d.now)
	case d.fresh():
		d.ask(ReadHooks{Deployment: d.live.Service.CurrentServiceDeployment})
	}
	if c := d.find(func(c finding.Tracked) bool { return c.Key == entry.Key && c.Kind.Gated() }); c != nil {
		d.gating, c.Pending = c.Key, true
	}
}

// followHooks keeps a repair from being done while a hook holds its deployment or may be about to, and
// reports whether it had anything to say. The gate's answer comes so soon that nobody hears of that wait.
func (d *decision) followHooks(c *finding.Tracked, i int) bool {
	switch entry := d.timeline[i]; {
	case entry.Outcome == fact.Unstarted && !rolledBack(d.timeline, i):
		settle(c, finding.Superseded, "")
	case d.atHook(entry):
		settle(c, finding.AtHook, "")
		if c.Pending = d.waiting(entry.Start.Add(hookTime)); c.Accepted.At.IsZero() {
			c.State = finding.Open
		}
	default:
		return false
	}
	return true
}

// atHook reports whether a hook holds a deployment, or may be about to.
func (d *decision) atHook(entry fact.Deployment) bool {
	return entry.Waiting || d.Service.HookAhead(entry) && d.waiting(entry.Start.Add(hookTime))
}

// rolledBack reports whether a hook ended the ith deployment before it ran, and no other deployment did.
func rolledBack(timeline []fact.Deployment, i int) bool {
	return timeline[i].Outcome == fact.Unstarted && (i+1 == len(timeline) || timeline[i+1].Revival)
}

// tellOfHook returns the step that tells people, once, of a hook that is lost or that nobody answers. A stale read is not believed.
func (d *decision) tellOfHook() Step {
	setup := d.Service.Hooks
	switch news := setup.News(d.gates(d.State, d.now)); {
	case news == setup.Told || d.Mode != Guarding || !d.Service.Exists() || d.ignored() || d.Subject.IsDrill():
	case news == "":
		Tell{}.apply(d)
	case !d.waiting(setup.At.Add(fact.StaleFor)) && d.fresh():
		return Tell{News: news}
	}
	return Done{}
}
