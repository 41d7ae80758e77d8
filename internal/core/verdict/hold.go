package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/settings"
)

// Case is a finding that the guard could repair, with the facts that bear on that.
type Case struct {
	Subject  fact.Subject
	Service  fact.Service
	Settings settings.Settings
	Control  fact.Control
	Now      time.Time

	Blame     *blame.Blame
	Revisions fact.Revisions
	// Move is what the finding is about, and Later the moves since. For an inactive revision, Inactive is set instead.
	Move     blame.Move
	Later    []blame.Move
	Inactive fact.Revision

	// Preexisting says that the revision was inactive before installation.
	Preexisting bool
	// Over says that the subject is off what was wrong, or gone.
	Over bool
	// Spent says that the hour's budget has no room for this repair.
	Spent bool

	// Read has the facts that take a look at AWS, and Have says which of them are there.
	Read Read
	Have Need
}

// Read is what a look at AWS shows. Its zero value stands in the way of nothing.
type Read struct {
	// Trouble says how the release was in trouble before the move, if it was.
	Trouble string
	Stack   fact.Stack
	NoTasks bool
	Target  Target
	// Gone are the target's images that ECR no longer has.
	Gone []string
	// Hidden is a revision that a copy of the target would hide.
	Hidden fact.Ref
	// Failure is the cause of a read that has been given up.
	Failure string
}

// Need is a set of the parts of a Read.
type Need int

// The parts.
const (
	NeedTrouble Need = 1 << iota
	NeedStack
	NeedTasks
	NeedTarget
	NeedHidden
	Everything = 1<<iota - 1
)

// Hold is the reason not to repair, with what lies behind it. It is zero if there is none.
type Hold struct {
	Reason finding.Repair
	Detail string
	// Needs is set instead if the answer takes a read that the case lacks.
	Needs Need
}

// Precedes reports whether one reason is tried before another.
func Precedes(reason, other finding.Repair) bool {
	place := func(r finding.Repair) int { return slices.IndexFunc(holds, func(h hold) bool { return h.reason == r }) }
	return place(reason) >= 0 && place(reason) < place(other)
}

// hold is one reason not to repair.
type hold struct {
	reason finding.Repair
	of     scope
	// condition is the condition of an accident that it denies, if any.
	condition condition
	needs     Need
	fits      func(c *trial) bool
}

// scope says which findings a hold is for.
type scope int

const (
	all scope = iota
	moves
	// stackMoves are the moves that CloudFormation made.
	stackMoves
	inactive
)

// holds are all the reasons not to repair. The first that fits decides.
var holds = []hold{
	{finding.Trusted, moves, 0, 0, func(c *trial) bool { return Trusted(c.Blame.Rules, c.Move) }},
	{finding.Paused, all, 0, 0, (*trial).paused},

	{finding.UnknownCaller, moves, byCode, 0, (*trial).moverUnknown},
	{finding.UnknownCaller, moves, lostRelease, 0, (*trial).ownerUnknown},
	{finding.NotInfrastructure, moves, byCode, 0, func(c *trial) bool { return c.Move.Mover.Role != blame.Code }},
	{finding.SameWriter, moves, lostRelease, 0, func(c *trial) bool {
		return c.ownedBy(blame.Code) && c.because("infrastructure code itself had brought %s", c.lost())
	}},
	{finding.InTrouble, moves, goodRelease, NeedTrouble, func(c *trial) bool {
		return c.Read.Trouble != "" && c.because("%s", c.Read.Trouble)
	}},
	{finding.MayBeMeant, moves, repeated, 0, (*trial).mayBeMeant},

	{finding.Unsupported, all, 0, 0, func(c *trial) bool {
		return c.Subject.IsJob() && c.because("the role that starts the task may name the old revision") ||
			c.Service.Controller == fact.ExpressMode && c.because("it is an Express Mode service") ||
			!c.Service.Movable() && c.because("its deployment controller is %s, so UpdateService cannot move it", c.Service.Controller)
	}},
	{finding.Unsupported, stackMoves, 0, NeedStack, func(c *trial) bool {
		return c.Read.Stack.Status == "" && c.because("CloudFormation made the move, and its stack cannot be found or read")
	}},

	{finding.ByHand, moves, lostRelease, 0, (*trial).lostAPersons},
	{finding.ByHand, moves, repeated, 0, func(c *trial) bool {
		return c.Blame.ByHand(c.Move.By) && !c.Move.Edits() && c.because("%s applied by hand, and edited nothing", c.Move.By) ||
			c.Blame.Bare(c.Move) && c.because("it replaced an apply by hand that edited nothing, and was waiting at a hook")
	}},
	{finding.ByHand, inactive, 0, 0, func(c *trial) bool {
		return c.Blame.ByHand(c.Inactive.DeregisteredBy) && c.because("%s deregistered it", c.Inactive.DeregisteredBy)
	}},
	{finding.ByHand, moves, 0, 0, func(c *trial) bool {
		release := c.Revisions[c.Move.Baseline.Revision]
		return c.Blame.RoleOf(release.DeregisteredBy) == blame.Person && c.Blame.ByHand(release.DeregisteredBy) &&
			c.because("%s deregistered %s", release.DeregisteredBy, release.Ref)
	}},
	{finding.ByHand, all, 0, 0, (*trial).forgotten},
	{finding.MovingTag, all, 0, 0, (*trial).movingTag},

	{finding.Unproven, all, goodRelease, 0, (*trial).unproven},
	{finding.Unproven, inactive, 0, NeedTasks, func(c *trial) bool { return c.Read.NoTasks && c.because("the service has no tasks") }},
	{finding.Unproven, all, goodRelease, NeedTarget, (*trial).targetUnproven},
	{finding.ImageGone, all, 0, NeedTarget, func(c *trial) bool {
		return len(c.Read.Gone) > 0 && c.because("ECR no longer has %s", list(c.Read.Gone, " or "))
	}},
	{finding.Repeated, all, 0, 0, (*trial).repeated},
	{finding.Conflict, moves, 0, NeedTarget, func(c *trial) bool {
		// What a later deployment has changed again is no conflict of the apply's.
		contested := slices.ContainsFunc(c.Move.Changes, func(change blame.Change) bool { return change.Contested })
		return c.Read.Target.Conflict != "" && (contested || !c.superseded()) && c.because("%s", c.Read.Target.Conflict)
	}},
	{finding.NewerRevision, all, 0, NeedHidden, func(c *trial) bool {
		return !c.Read.Hidden.IsZero() && c.because("a copy would hide %s from all who follow the family", c.Read.Hidden)
	}},

	{finding.Preexisting, inactive, 0, 0, func(c *trial) bool { return c.Preexisting }},
	{finding.Off, all, 0, 0, func(c *trial) bool {
		return !c.Settings.Repair.Match(string(c.Subject)) || c.Settings.Ignore.Match(string(c.Subject))
	}},
	{finding.StackBusy, all, 0, NeedStack, func(c *trial) bool {
		stack := c.Read.Stack
		return (stack.Busy() || stack.Name != "" && stack.Status == "") &&
			c.because("the stack %s is %s", stack.Name, cmp.Or(stack.Status, "unreadable"))
	}},
	{finding.Budget, all, 0, 0, func(c *trial) bool { return c.Spent }},
	{finding.Superseded, all, 0, 0, (*trial).superseded},
	{finding.UnknownCaller, moves, 0, 0, func(c *trial) bool {
		later, found := c.UnknownSince()
		return found && c.because("too little is known of a later deployment, of %s", cmp.Or(later.Revision.String(), "some revision"))
	}},
	// No write goes ahead on a read that failed.
	{finding.Unproven, all, goodRelease, 0, func(c *trial) bool { return c.Read.Failure != "" && c.because("%s", c.Read.Failure) }},
}

// trial is a case as the holds see it.
type trial struct {
	Case
	detail string
}

// because notes what lies behind a hold.
func (c *trial) because(format string, args ...any) bool {
	c.detail = fmt.Sprintf(format, args...)
	return true
}

func (c Case) isMove() bool { return c.Inactive.Ref.IsZero() }

func (h hold) isFor(c Case) bool {
	return h.of == all || (h.of == inactive) != c.isMove() && (h.of != stackMoves || c.Move.By.Tool == fact.CloudFormation)
}

// Hold returns the first reason not to repair.
func (c Case) Hold() Hold {
	return c.first(func(hold) bool { return true })
}

// HoldUnread is Hold among the reasons that take no look at AWS.
func (c Case) HoldUnread() Hold {
	return c.first(func(h hold) bool { return h.needs == 0 })
}

func (c Case) first(tried func(hold) bool) Hold {
	for _, h := range holds {
		t := trial{Case: c}
		switch {
		case !h.isFor(c) || !tried(h):
		case h.needs&^c.Have != 0:
			return Hold{Needs: h.needs}
		case h.fits(&t):
			return Hold{Reason: h.reason, Detail: t.detail}
		}
	}
	return Hold{}
}

// Trusted reports whether a move is one that the guard has been told to take as deliberate.
func Trusted(rules blame.Rules, m blame.Move) bool {
	return m.Purpose == fact.ForRollback || m.Confirmed || m.By.In(rules.Trusted)
}
