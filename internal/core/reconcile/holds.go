package reconcile

import (
	"cmp"
	"slices"
	"time"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
	"revguard/internal/core/verdict"
)

// caseOf returns the facts that bear on a finding's repair. It reports false if the
// subject or the finding's move is gone, or if there is more to read first.
func (d *decision) caseOf(c finding.Tracked) (k verdict.Case, ok bool) {
	at := d.focus(c.Key)
	k = verdict.Case{
		Subject: d.Subject, Service: d.Service, Settings: d.Settings, Control: d.Control, Now: d.now,
		Blame: d.blame(), Revisions: d.Revisions,
		Preexisting: c.Preexisting, Over: c.State != finding.Open,
		Spent: d.budget().Spent(c.ID, d.now, d.Settings.RepairsPerHour),
	}
	switch {
	case k.Blame == nil:
	case c.Kind == finding.InactiveRevision:
		k.Inactive, k.Over = d.Revisions[c.From], k.Over || !slices.Contains(d.Runs(), c.From)
		k.Inactive.Ref = c.From
		return k, d.Exists()
	case at >= 0:
		k.Over = k.Over || d.movedOff(c, at)
		k.Move, k.Later = k.Blame.Moves[len(d.Past)+at], k.Blame.Moves[len(d.Past)+at+1:]
		if c.NeverRan() && c.Gate == finding.Stopped { // It is judged as if it were live.
			hook, _ := d.Service.Gate(k.Move.ID)
			k.Later = sinceStop(k.Later)
			k.Over = len(k.Later) > 0 || !hook.Halted // Whoever else stopped it may not want its edits.
		}
		return k, d.Exists()
	}
	return k, false
}

// putToHolds settles a pending finding by the first hold that fits. If none does, it returns the repair's target.
func (d *decision) putToHolds(c *finding.Tracked) (target Target, free bool) {
	k, ok := d.caseOf(*c)
	if !ok {
		settle(c, finding.Superseded, "") // It is gone, or created anew.
		return target, false
	}
	if d.Mode == Guarding {
		d.askDeregistrar(d.Revisions[c.From])
	}
	if d.Subject.IsJob() {
		k.Have = verdict.NeedTrouble // It has no tasks or alarms of its own.
	}
	if v := verdict.Of(d.rules, k.Move); v.Kind.Guarded() {
		c.Plan = v.Plan // A repair rests on today's facts, whenever its finding was stored.
	}
	hold := k.Hold()
	for ; hold.Needs != 0 && d.need == nil && d.Mode == Guarding; hold = k.Hold() {
		d.read(&k, hold.Needs, c, &target)
		k.Have, k.Read.Failure = k.Have|hold.Needs, d.failure
	}
	// Only a look at the service names its alarms. Where nothing holds the repair, the look before the write serves.
	if c.Key != "" && !d.Subject.IsJob() && verdict.Precedes(finding.InTrouble, hold.Reason) {
		d.fresh()
	}
	if hold.Reason == finding.UnknownCaller {
		d.failedBefore(k.Move)
	}
	later, unknown := k.UnknownSince()
	unread := d.failure != "" && (slices.Contains([]finding.Repair{finding.Unproven, finding.MovingTag, finding.Off}, hold.Reason) ||
		hold.Reason == finding.Unsupported && k.Have&verdict.NeedStack != 0 && d.ownStack == nil)
	switch {
	case d.need != nil, hold.Needs != 0:
		return target, false
	case unread && c.Repair == "" && d.now.Sub(cmp.Or(c.WaitEnded, c.Time)) < d.Settings.Settle:
		d.dueBy(d.now.Add(retryTime))
		return target, false
	case unknown && hold.Reason == finding.UnknownCaller && d.waiting(later.Start.Add(d.Settings.Settle)):
		return target, false // It may be the same code's next apply.
	}
	if c.Key != "" && c.Severity != finding.Info {
		c.Proofs = k.Conditions()
	}
	if hold.Reason != "" {
		settle(c, hold.Reason, hold.Detail)
		c.Unread = unread
	}
	return target, hold.Reason == ""
}

// read fills in the part of a case that a hold needs, or asks for it.
func (d *decision) read(k *verdict.Case, need verdict.Need, c *finding.Tracked, target *Target) {
	switch need {
	case verdict.NeedTrouble:
		k.Read.Trouble = d.trouble(*k)
	case verdict.NeedStack:
		k.Read.Stack = d.stack()
	case verdict.NeedTasks:
		if d.fresh() && !d.live.Missing() {
			primary, _ := d.live.Service.Primary()
			k.Read.NoTasks = d.live.Service.RunningCount == 0 && (d.live.Service.DesiredCount == 0 || primary.RolloutState != "IN_PROGRESS")
		}
	case verdict.NeedTarget:
		*target, k.Read.Target = d.foresee(c)
		k.Read.Gone = c.Images
	case verdict.NeedHidden:
		*target = d.locate(*target, c.From)
		k.Read.Hidden = d.hiddenBy(*target, *c)
	}
}

// trouble says how the lost release was in trouble in the hour before the move, or is "".
func (d *decision) trouble(k verdict.Case) string {
	if why := k.TaskTrouble(d.failedBefore(k.Move)); why != "" || d.live == nil {
		return why
	}
	names := d.live.Service.Alarms()
	for _, rollout := range d.Service.Rollouts {
		if rollout.Revision == k.Move.Baseline.Revision {
			names = append(names, rollout.Alarms...)
		}
	}
	slices.Sort(names)
	read := ReadAlarms{Names: slices.Compact(names), From: k.Move.Start.Add(-verdict.TroubleWindow), To: k.Move.Start}
	switch i := slices.IndexFunc(d.alarms, func(o AlarmsRead) bool { return o.To.Equal(read.To) }); {
	case len(names) == 0:
	case i < 0:
		d.try(read)
	case d.alarms[i].Alarm != "":
		return "the alarm " + d.alarms[i].Alarm + " was in ALARM in the hour before the move"
	}
	return ""
}

// failedBefore returns the last task of each revision to fail before a move, or asks for them. They are read
// once and kept, since ECS may have forgotten one by the time that the move's writers are known.
func (d *decision) failedBefore(m blame.Move) []fact.FailedTask {
	switch _, kept := d.Trouble[m.Key]; {
	case kept || d.Mode != Guarding || d.Subject.IsJob():
	case d.tasks == nil:
		d.try(ReadTasks{})
	default:
		tasks := slices.DeleteFunc(slices.Clone(*d.tasks), func(task fact.FailedTask) bool { return task.At.Unix() > m.Start.Unix() })
		slices.SortFunc(tasks, func(a, b fact.FailedTask) int { return cmp.Or(a.Revision.Compare(b.Revision), b.At.Compare(a.At)) })
		d.Trouble[m.Key] = slices.CompactFunc(tasks, func(a, b fact.FailedTask) bool { return a.Revision == b.Revision })
	}
	return d.Trouble[m.Key]
}

// stack returns the service's CloudFormation stack, or asks for it.
func (d *decision) stack() fact.Stack {
	if d.ownStack == nil {
		d.try(ReadStack{Service: d.Service.ARN})
		return fact.Stack{}
	}
	return fact.Stack(*d.ownStack)
}

// foresee works out a finding's repair, and notes in it what would stand in the way.
func (d *decision) foresee(c *finding.Tracked) (Target, verdict.Target) {
	target, made := d.plan(*c, taskdef.Neither)
	c.Conflict, c.Images = made.Conflict, nil
	if made.Content == nil {
		either, _ := d.plan(*c, taskdef.OtherSide)
		made.Content = either.Content
	}
	if made.Content != nil {
		c.Images = d.gone(made.Content.Images())
	}
	return target, made
}

// mostBetween bounds the search for a revision that a copy would hide.
const mostBetween = 20

// hiddenBy returns an ACTIVE revision that a copy would go above, that is no copy itself, and
// that is higher than the service's own and than the one that it restores, if that is ACTIVE.
// To a job that follows the family, the latest copy stands for its source.
func (d *decision) hiddenBy(target Target, c finding.Tracked) fact.Ref {
	above := fact.Ref{Family: target.Latest.Family}
	if own := d.current(c); above.Below(own) {
		above = own
	}
	// Only a merge is ever registered beside a baseline that is ACTIVE.
	if above.Below(c.From) && !target.SettingsFrom.IsZero() && !d.Revisions[c.From].Unusable() {
		above = c.From
	}
	hidden, source := d.highestOriginal(above, target.Latest.Step(1), time.Time{}), d.Revisions.Source(target.Latest)
	if hidden.IsZero() && target.Followed && above.Below(source) && target.Source.Below(source) {
		return target.Latest
	}
	return hidden
}

// highestOriginal returns the highest ACTIVE revision between two that is no copy, or zero.
func (d *decision) highestOriginal(above, below fact.Ref, registered time.Time) fact.Ref {
	for ref := below.Step(-1); above.Below(ref) && d.need == nil; ref = ref.Step(-1) {
		if d.needRevisions(registered, ref); !d.Revisions[ref].Unusable() && !d.Revisions.IsCopy(ref) ||
			below.Number-ref.Number > mostBetween {
			return ref
		}
	}
	return fact.Ref{}
}
