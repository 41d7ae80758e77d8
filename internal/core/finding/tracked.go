package finding

import (
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// Tracked is a finding with the private notes that let it be revised, closed and
// repaired after its deployment has gone to the archive.
type Tracked struct {
	Finding `json:"finding"`
	// Key is the deployment that it is about, if it is about a move.
	Key string `json:"key,omitempty"`
	// Until maps containers to the images that keep it open. If there are none,
	// the revision moved to does.
	Until map[string]string `json:"until,omitempty"`
	Plan  Plan              `json:"plan,omitzero"`
	// Writers stands for who was known to have made the move and the lost
	// release when the repair was held. A change lets the hold be lifted.
	Writers string `json:"writers,omitempty"`
	// Pending says that nothing in the facts holds the repair back, and that the
	// guard has yet to look at live ECS. A pending case is told to nobody.
	Pending bool `json:"pending,omitempty"`
	// Unread says that the repair is held only because a read failed, which is being made again.
	Unread bool `json:"unread,omitempty"`
	// StoppedAt is when its deployment was found to be stopped at the gate, and Stopping
	// says that the apply's edits are yet to be shipped or reported.
	StoppedAt time.Time `json:"stoppedAt,omitzero"`
	Stopping  bool      `json:"stopping,omitempty"`
	// FailedAt is the deployment in which its repair failed.
	FailedAt string `json:"failedAt,omitempty"`
	// WaitEnded is when the wait for an inactive revision ran out.
	WaitEnded time.Time `json:"waitEnded,omitzero"`
	// Left says that the subject is off what a lasting finding is about.
	Left bool `json:"left,omitempty"`
	// CopyAbove is the family's latest ACTIVE revision as last seen before a copy was registered.
	CopyAbove fact.Ref `json:"copyAbove,omitzero"`
	// Forgotten says that what was lost has been forgotten, so that it cannot be copied.
	Forgotten bool `json:"forgotten,omitempty"`
	// Unmovable says that revguard has no way to change the subject's revision.
	Unmovable bool `json:"unmovable,omitempty"`
}

// AwaitsCode reports whether a finding is about settings of the code's, so that a mere registration can end it.
func (c Tracked) AwaitsCode() bool {
	return c.Kind == Unshipped || slices.ContainsFunc(c.Fields, func(f Field) bool { return f.SetBy.Tool.Infrastructure() })
}

// Plan says what a repair takes from the finding's From, beside the images that Until names.
type Plan struct {
	// Fields are the settings that were lost, or never shipped.
	Fields []taskdef.Field `json:"fields,omitempty"`
	// Contested are those that the release had set and the move edited, so that a person must choose.
	Contested []taskdef.Field `json:"contested,omitempty"`
	// Images are the containers whose images never shipped.
	Images []string `json:"containers,omitempty"`
}
