package judge

import (
	"slices"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
)

// hold is one reason not to repair.
type hold struct {
	reason finding.Repair
	of     scope
	fits   func(r *repairCase) bool
}

// scope says which findings a hold is for.
type scope int

const (
	all scope = iota
	moves
	inactive
)

// holds are all the reasons not to repair. The first that fits decides. One that
// calls noneLeft is tried container by container, and fits once none has proof.
var holds = []hold{
	{finding.NotInfrastructure, moves, func(r *repairCase) bool {
		return r.move.overwrote && r.because("%s was deployed between revguard's read and its write, and was overwritten", r.move.from)
	}},
	{finding.Trusted, moves, func(r *repairCase) bool { return r.trusted(r.move) }},
	{finding.Paused, moves, func(r *repairCase) bool { return r.finding.Severity == finding.Info }},
	{finding.Paused, inactive, func(r *repairCase) bool { return r.Control.Paused(r.Subject, r.revision.UnusableSince()) }},
	{finding.Paused, all, func(r *repairCase) bool { return r.finding.Pending && r.pausedSince() }},

	// Proofs 1 and 2: infrastructure code made the move, and lost a pipeline's release.
	{finding.UnknownCaller, moves, func(r *repairCase) bool {
		return r.move.Automatic && r.because("ECS rolled back by itself, past a release that had not finished rolling out") ||
			!r.move.By.Known() ||
			r.move.Unsettled && r.because("the order of the service's deployments could not be settled") ||
			r.noneLeft(func(s swap) bool {
				return s.owner.role == unknown && !s.owner.is(r.move.By) && r.because("CloudTrail does not say who deployed the lost release")
			})
	}},
	{finding.NotInfrastructure, moves, func(r *repairCase) bool { return r.move.role != code }},
	{finding.SameWriter, moves, func(r *repairCase) bool { return r.noneLeft(func(s swap) bool { return s.owner.is(r.move.By) }) }},
	{finding.ByHand, moves, func(r *repairCase) bool {
		return r.noneLeft(func(s swap) bool { return s.owner.role == person && r.because("%s made what was lost", s.owner.Writer) }) || r.bringsBackFieldOf(person)
	}},
	{finding.UnknownCaller, moves, func(r *repairCase) bool { return r.bringsBackFieldOf(unknown) }},
	{finding.ByHand, inactive, func(r *repairCase) bool {
		by := r.revision.DeregisteredBy
		return (by.Human() || by.Known() && !by.Tool.Infrastructure() && len(r.Settings.Pipelines) > 0 && !by.In(r.Settings.Pipelines)) && r.because("%s deregistered it", by)
	}},

	{finding.MovingTag, moves, func(r *repairCase) bool { return r.noneLeft(r.move.undated) }},
	{finding.MovingTag, inactive, func(r *repairCase) bool { return !r.Subject.IsJob() && r.hasMovingTag() }},
	{finding.Unsupported, all, func(r *repairCase) bool {
		return r.Subject.IsJob() && r.because("the role that starts the task may name the old revision") ||
			r.Service.Controller == fact.ExpressMode && r.because("it is an Express Mode service") ||
			r.unmovable() && r.because("its deployment controller is %s, so UpdateService cannot move it", r.Service.Controller) ||
			r.move.By.Tool == fact.CloudFormation && r.asksAWS() && r.stack().Name == "" && r.because("CloudFormation made the move, and its stack cannot be found or read")
	}},

	// Proof 3: the code did not mean it.
	{finding.MayBeMeant, moves, func(r *repairCase) bool {
		return r.noneLeft(func(s swap) bool {
			unmeant, why := r.unmeant(r.move, s)
			return !unmeant && r.because("%s", why) || s.owner.role != pipeline && r.because("what was lost is other infrastructure code's")
		})
	}},

	// Proof 4: the release is known to be good, and putting it back harms nothing.
	{finding.Unproven, moves, func(r *repairCase) bool {
		good, why := r.history.good(r.move)
		return !good && r.because("%s", why) || r.keepsBackedOut()
	}},
	{finding.Unproven, inactive, func(r *repairCase) bool {
		return r.history.failing(r.revision) && r.because("the rollout of %s failed, and a copy would fail too", r.revision.Ref) ||
			r.isBackedOut() ||
			r.asksAWS() && r.hasNoTasks() && r.because("the service has no tasks")
	}},
	{finding.Unproven, all, func(r *repairCase) bool { return r.asksAWS() && r.shipsUnseenImage() }},
	{finding.ImageGone, all, func(r *repairCase) bool { return r.asksAWS() && r.lacksImage() }},
	{finding.Conflict, moves, func(r *repairCase) bool { return r.inConflict() }},
	{finding.NewerRevision, all, func(r *repairCase) bool {
		r.undecided = !r.asksAWS()
		return !r.undecided && r.wouldHide()
	}},

	{finding.Preexisting, inactive, func(r *repairCase) bool { return r.finding.Preexisting }},
	{finding.Off, all, func(r *repairCase) bool { return !r.Settings.Repair.Match(string(r.Subject)) || r.ignored() }},
	{finding.StackBusy, all, func(r *repairCase) bool {
		return r.stack().Busy && r.because("the stack %s is %s", r.stack().Name, r.stack().Status)
	}},
	{finding.Repeated, all, func(r *repairCase) bool {
		return r.repairedLately() && r.because("the service was repaired in the past hour")
	}},
	{finding.Repeated, inactive, func(r *repairCase) bool {
		return r.Revisions.IsCopy(r.revision.Ref) && r.because("%s was itself a copy", r.revision.Ref)
	}},
	{finding.Budget, all, func(r *repairCase) bool { return !r.budget().Allows(r.finding.ID, r.now, r.Settings.RepairsPerHour) }},
	{finding.Superseded, all, func(r *repairCase) bool { return r.superseded() }},
	{finding.UnknownCaller, moves, func(r *repairCase) bool { return r.followedByUnknown() }},
}

// held settles the finding by the first hold that fits, and reports whether one did.
func (r *repairCase) held() bool {
	r.proved = r.move.losses
	for _, h := range holds {
		r.trying, r.detail = h.reason, ""
		fits := (h.of == all || (h.of == inactive) == (r.finding.Kind == finding.InactiveRevision)) && h.fits(r)
		if r.need != nil || r.undecided {
			return false
		}
		if !fits {
			continue
		}
		if len(r.proved) == 0 && r.firstReason != "" {
			r.trying, r.detail, r.finding.Plan.Spare = r.firstReason, r.firstDetail, nil
		}
		settle(r.finding, r.trying, r.detail)
		if slices.Contains([]finding.Repair{finding.Unproven, finding.ImageGone, finding.Conflict, finding.NewerRevision}, r.trying) {
			disprove(r.finding, claimHarmless, r.detail)
		} else if (r.trying == finding.ByHand || r.trying == finding.UnknownCaller && r.move.By.Known() && r.history.unknownAfter(r.move.at) < 0) && len(r.proved) > 0 {
			disprove(r.finding, claimPipeline, r.detail)
		}
		return true
	}
	return false
}

// settle ends a finding's wait for a repair, with a result or a hold.
func settle(c *finding.Tracked, repair finding.Repair, detail string) {
	c.Pending, c.Repair, c.RepairDetail = false, repair, detail
}
