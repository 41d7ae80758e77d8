// Package finding defines what revguard reports. A Finding is public and already
// redacted: nothing in it needs hiding from an alert, an event or a log.
package finding

import (
	"fmt"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// Kind is what happened.
type Kind string

// The kinds.
const (
	Rollback         Kind = "rollback"
	StaleImage       Kind = "stale-image"
	Reapplied        Kind = "reapplied"
	Overwrite        Kind = "overwrite"
	LostSetting      Kind = "lost-setting"
	Unshipped        Kind = "unshipped"
	Recovery         Kind = "recovery"
	InactiveRevision Kind = "inactive-revision"
	LeftBehind       Kind = "left-behind"
	MissingImage     Kind = "missing-image"
	RefusedCall      Kind = "refused-call"
	Noop             Kind = "noop"
)

// Kinds lists every kind.
var Kinds = []Kind{
	Rollback, StaleImage, Reapplied, Overwrite, LostSetting, Unshipped, Recovery, InactiveRevision,
	LeftBehind, MissingImage, RefusedCall, Noop,
}

// Guarded reports whether the guard may repair findings of this kind by itself.
func (k Kind) Guarded() bool { return k == Rollback || k == StaleImage || k == InactiveRevision }

// Repairable reports whether revguard repair can act on findings of this kind.
func (k Kind) Repairable() bool {
	return k.Guarded() || k == Reapplied || k == Overwrite || k == LostSetting || k == Unshipped || k == LeftBehind
}

// Lasting reports whether findings of this kind are about a state, and so are not raised again until that has ended.
func (k Kind) Lasting() bool { return k == InactiveRevision || k == MissingImage || k == LeftBehind }

// Behind is how far a job is from the nearest service that once ran its image.
type Behind struct {
	Service  fact.Subject `json:"service"`
	Releases int          `json:"releases"`
}

// Severity is how soon a person should look.
type Severity string

// The severities.
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Severities lists every severity, lowest first.
var Severities = []Severity{Info, Warning, Critical}

// ParseSeverity checks that text is a severity.
func ParseSeverity(text string) (Severity, error) {
	if !slices.Contains(Severities, Severity(text)) {
		return "", fmt.Errorf("%q is not a severity: want info, warning or critical", text)
	}
	return Severity(text), nil
}

// AtLeast reports whether s is other or higher.
func (s Severity) AtLeast(other Severity) bool {
	return slices.Index(Severities, s) >= slices.Index(Severities, other)
}

// State says whether a finding still needs attention.
type State string

// The states.
const (
	Open   State = "open"
	Closed State = "closed"
)

// Repair is the result of a repair, or the reason why there was none.
type Repair string

// The results, then the reasons to hold back in the order that they are tried.
const (
	Done   Repair = "done"
	Failed Repair = "failed"
	// AtHook is a repair whose deployment waits at a lifecycle hook, and so is neither yet.
	AtHook Repair = "at-hook"

	Trusted           Repair = "trusted"
	Paused            Repair = "paused"
	UnknownCaller     Repair = "unknown-caller"
	NotInfrastructure Repair = "not-infrastructure"
	SameWriter        Repair = "same-writer"
	InTrouble         Repair = "in-trouble"
	MayBeMeant        Repair = "may-be-meant"
	Unsupported       Repair = "unsupported"
	ByHand            Repair = "by-hand"
	MovingTag         Repair = "moving-tag"
	Unproven          Repair = "unproven"
	ImageGone         Repair = "image-gone"
	Repeated          Repair = "repeated"
	Conflict          Repair = "conflict"
	NewerRevision     Repair = "newer-revision"
	Preexisting       Repair = "preexisting"
	Off               Repair = "off"
	StackBusy         Repair = "stack-busy"
	Budget            Repair = "budget"
	Superseded        Repair = "superseded"
)

// Attempted reports whether r is a result rather than a reason to hold back.
func (r Repair) Attempted() bool { return r == Done || r == Failed }

// Finding is one thing that revguard noticed. Its JSON is a public contract:
// fields may be added, and none changed or removed.
type Finding struct {
	ID       string       `json:"id"`
	Kind     Kind         `json:"kind"`
	Severity Severity     `json:"severity"`
	Account  string       `json:"account"`
	Region   string       `json:"region"`
	Subject  fact.Subject `json:"subject"`
	State    State        `json:"state"`
	Time     time.Time    `json:"time"`
	Count    int          `json:"count"`
	From     fact.Ref     `json:"from"`
	To       fact.Ref     `json:"to"`
	By       fact.Writer  `json:"by"`
	// Automatic says that the circuit breaker or an alarm made the move.
	Automatic bool `json:"automatic,omitempty"`
	// Owner first brought the release that was lost. For reapplied, it is the
	// writer that had backed the release out.
	Owner fact.Writer `json:"owner,omitzero"`
	// Call is the operation that ECS refused.
	Call    string   `json:"call,omitempty"`
	Changes []Change `json:"changes"`
	// MoreChanges counts the changes left out of a very long list.
	MoreChanges int    `json:"moreChanges,omitempty"`
	Next        string `json:"next"`
	// IfAccident and IfMeant are the commands for an open finding that may be either.
	IfAccident string `json:"ifAccident,omitempty"`
	IfMeant    string `json:"ifMeant,omitempty"`
	// Proofs are the four conditions under which a move is an accident.
	Proofs []Proof `json:"proofs,omitempty"`
	// Fields are the first of those that were lost or never shipped.
	Fields []Field `json:"fields,omitempty"`
	// Images are those that ECR does not have: the subject's own or, for a move, the lost release's.
	Images []string `json:"images,omitempty"`
	// Behind is set for a left-behind.
	Behind Behind `json:"behind,omitzero"`
	// Conflict says why the two revisions cannot be merged unless a person chooses a side.
	Conflict string `json:"conflict,omitempty"`
	// Incident and Team are the notifier's to decide. They are stored with the
	// finding's delivery, and filled in when it is read from the ledger.
	Incident string `json:"incident,omitempty"`
	Team     string `json:"team,omitempty"`

	// Gate is set on a move that the gate judged, and Deadline is when one that waits goes on by itself.
	Gate     Gate      `json:"gate,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`
	// ReplacedBy is what was deployed while the move waited there, so that it never ran. Displaced
	// is another writer's revision that the move itself replaced at a hook.
	ReplacedBy fact.Ref `json:"replacedBy,omitzero"`
	Displaced  fact.Ref `json:"displaced,omitzero"`

	Repair Repair `json:"repair,omitempty"`
	// RepairDetail is the cause of a failure, or what lies behind a hold.
	RepairDetail string      `json:"repairDetail,omitempty"`
	RepairedTo   fact.Ref    `json:"repairedTo,omitzero"`
	RepairedBy   fact.Writer `json:"repairedBy,omitzero"`
	// Hides is a revision that was registered while revguard made its copy, and is now numbered below it.
	Hides fact.Ref `json:"hides,omitzero"`

	// Preexisting says that it was so before revguard was installed.
	Preexisting bool       `json:"preexisting,omitempty"`
	Accepted    Acceptance `json:"accepted,omitzero"`
	// Withdrawn says that a late fact showed that there was nothing to report.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Drill says that revguard drill caused it, on a service of its own.
	Drill bool `json:"drill,omitempty"`
}

// Proof is one condition that must hold before the guard undoes a move, with its evidence.
type Proof struct {
	Claim    string `json:"claim"`
	Holds    bool   `json:"holds"`
	Evidence string `json:"evidence"`
}

// Field is a setting, by name, with who set it and when.
type Field struct {
	Name  taskdef.Field `json:"name"`
	SetBy fact.Writer   `json:"setBy"`
	SetAt time.Time     `json:"setAt,omitzero"`
}

// Acceptance is an operator's word that a finding needs no more attention.
type Acceptance struct {
	At     time.Time   `json:"at"`
	By     fact.Writer `json:"by"`
	Reason string      `json:"reason,omitempty"`
}

// FoldWindow is how long repeats of a no-op or a refused call count towards one finding.
const FoldWindow = 24 * time.Hour

// IDLayout formats the time with which an id begins, so that ids sort by age.
const IDLayout = "20060102-150405"

// NewID returns the id of a finding on subject, where key tells it from the
// subject's others.
func NewID(at time.Time, subject fact.Subject, key string) string {
	return at.UTC().Format(IDLayout) + "-" + fact.Hash(string(subject), key)[:12]
}
