package fact

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
)

// The gate is a pause hook at GateStage, which goes on by itself after GateTimeout.
const (
	GateStage   = "PRE_SCALE_UP"
	GateTimeout = 5 * time.Minute
)

// The actions at a hook, in ECS's words.
const (
	HookContinue = "CONTINUE"
	HookRollback = "ROLLBACK"
)

// HookStatus is how far a lifecycle hook has come.
type HookStatus string

// The statuses. A pause hook that is rolled back has failed.
const (
	HookWaiting  HookStatus = "waiting"
	HookTimedOut HookStatus = "timed-out"
	HookPassed   HookStatus = "passed"
	HookFailed   HookStatus = "failed"
)

// hookProgress orders the statuses, so that a late report cannot undo a later one.
var hookProgress = []HookStatus{HookWaiting, HookTimedOut, HookPassed, HookFailed}

// Hook is what is known about one lifecycle hook of one deployment.
type Hook struct {
	ID string `json:"id"`
	// Deployment is the service deployment's ARN, which an answer must name.
	Deployment string     `json:"deployment"`
	Status     HookStatus `json:"status"`
	Stage      string     `json:"stage,omitempty"`
	// Pause says that it waits for an answer. OnTimeout is what ECS does without one, if that is known.
	Pause     bool      `json:"pause,omitempty"`
	OnTimeout string    `json:"onTimeout,omitempty"`
	Since     time.Time `json:"since,omitzero"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// Asked says that the guard left the answer to people. Waved says that revguard set out to let it go on, and Halted to roll it back.
	Asked  bool `json:"asked,omitempty"`
	Waved  bool `json:"waved,omitempty"`
	Halted bool `json:"halted,omitempty"`
}

// IsGate reports whether the hook has the gate's shape. Any other is its owner's to answer.
func (h Hook) IsGate() bool {
	return h.Pause && h.OnTimeout == HookContinue && h.Stage == GateStage &&
		h.ExpiresAt.Sub(h.Since).Round(time.Minute) == GateTimeout
}

// early reports whether the hook comes before the deployment's first task.
func (h Hook) early() bool { return h.Stage == GateStage || h.Stage == "RECONCILE_SERVICE" }

// refused reports whether the hook ended its deployment.
func (h Hook) refused() bool {
	return h.Status == HookFailed || h.Status == HookTimedOut && h.OnTimeout == HookRollback
}

// heldAt reports whether the hook still held its deployment at a time, as far as is known.
func (h Hook) heldAt(at time.Time) bool {
	return h.Status == HookWaiting && (h.OnTimeout == HookRollback || at.Before(h.ExpiresAt))
}

func mergeHooks(a, b []Hook) (hooks []Hook) {
	all := slices.Concat(a, b)
	slices.SortStableFunc(all, func(x, y Hook) int { return cmp.Compare(x.ID, y.ID) })
	for _, hook := range all {
		if len(hooks) == 0 || hooks[len(hooks)-1].ID != hook.ID {
			hooks = append(hooks, hook)
		}
		h := &hooks[len(hooks)-1]
		if slices.Index(hookProgress, hook.Status) > slices.Index(hookProgress, h.Status) {
			h.Status = hook.Status
		}
		h.Deployment, h.Stage = max(h.Deployment, hook.Deployment), max(h.Stage, hook.Stage)
		h.Pause, h.OnTimeout = h.Pause || hook.Pause, max(h.OnTimeout, hook.OnTimeout)
		h.Asked, h.Waved, h.Halted = h.Asked || hook.Asked, h.Waved || hook.Waved, h.Halted || hook.Halted
		// A read knows only when the deployment began, and the hook's event when the hook did.
		h.Since, h.ExpiresAt = latest(h.Since, hook.Since), latest(h.ExpiresAt, hook.ExpiresAt)
	}
	return hooks
}

// Gate returns a rollout's hook that has the gate's shape, if it has met one that cannot be its owner's.
func (s Service) Gate(rollout string) (Hook, bool) {
	r, _ := s.Rollout(rollout)
	if i := slices.IndexFunc(r.Hooks, Hook.IsGate); i >= 0 && !s.Hooks.Lookalike {
		return r.Hooks[i], true
	}
	return Hook{}, false
}

// RolloutAt returns the rollout that has met a hook.
func (s Service) RolloutAt(hook Hook) (Rollout, bool) {
	for _, rollout := range s.Rollouts {
		if slices.ContainsFunc(rollout.Hooks, func(h Hook) bool { return h.ID == hook.ID && h.Deployment == hook.Deployment }) {
			return rollout, true
		}
	}
	return Rollout{}, false
}

// MayNotStart reports whether a hook may yet keep the last deployment from running, or has done so.
// Until that is settled, the service is not off what it ran before.
func (s Service) MayNotStart() bool {
	timeline := s.Timeline()
	if len(timeline) == 0 {
		return false
	}
	last := timeline[len(timeline)-1]
	return last.Waiting || last.Outcome == Unstarted || s.HookAhead(last)
}

// HookAhead reports whether the service has hooks, and a deployment that is rolling is not known to have met any.
func (s Service) HookAhead(entry Deployment) bool {
	rollout, _ := s.Rollout(entry.ID)
	return entry.Outcome == Rolling && !entry.Revival && len(rollout.Hooks) == 0 && (s.Hooks.Gate || s.Hooks.Others)
}

// Waits stands for the outcome of a deployment that a hook holds, where one is shown to people.
const Waits Outcome = "waiting"

// Shown returns the deployment's outcome, or Waits.
func (d Deployment) Shown() Outcome {
	if d.Waiting {
		return Waits
	}
	return d.Outcome
}

// applyHooks says what hooks did to a timeline's entries. Nothing starts on a gated service until its hook is answered
// or times out, so one that was replaced sooner than that, with no word of its hook, is taken to have been held by it.
func (s Service) applyHooks(timeline []Deployment) {
	for i, entry := range timeline {
		switch rollout, _ := s.Rollout(entry.ID); {
		case entry.Revival:
		case len(rollout.Hooks) > 0:
			applyOwnHooks(timeline, i, rollout.Hooks)
		case entry.Outcome == Replaced && s.Hooks.gatedAt(entry.Start) && timeline[i+1].Start.Sub(entry.Start) < GateTimeout:
			timeline[i].Outcome = Unstarted
		}
	}
}

// applyOwnHooks says what the hooks of the timeline's ith entry did to it.
func applyOwnHooks(timeline []Deployment, i int, hooks []Hook) {
	entry, next := &timeline[i], &Deployment{}
	if i+1 < len(timeline) {
		next = &timeline[i+1]
	}
	for _, hook := range hooks {
		switch {
		case entry.Outcome == Completed:
		case entry.Outcome == Rolling && !hook.refused():
			entry.Waiting = entry.Waiting || hook.Status == HookWaiting
		case hook.early() && (hook.refused() || hook.heldAt(next.Start) && !next.Automatic):
			entry.Outcome, entry.Waiting, entry.StoppedBy = Unstarted, false, Writer{}
		case hook.refused() && entry.Outcome != Unstarted:
			entry.Outcome, entry.Waiting = Failed, false
		}
	}
	// Unless a call is known to have asked for the rollback, the hook did.
	if next.Revival && !next.By.Known() && slices.ContainsFunc(hooks, Hook.refused) {
		next.Automatic = true
	}
}

// HookSetting is one lifecycle hook in a service's configuration, as ECS writes it.
type HookSetting struct {
	TargetType           string
	HookTargetArn        string
	LifecycleStages      []string
	TimeoutConfiguration struct {
		TimeoutInMinutes int
		Action           string
	}
	// Raw is all of it, with the fields that revguard does not know.
	Raw json.RawMessage `json:"-"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (h *HookSetting) UnmarshalJSON(data []byte) error {
	type fields HookSetting
	h.Raw = slices.Clone(data)
	return json.Unmarshal(data, (*fields)(h))
}

// Incomplete reports whether ECS showed a pause hook by its stages alone, as it has been seen to.
func (h HookSetting) Incomplete() bool { return h.TargetType == "" && h.HookTargetArn == "" }

// IsGate reports whether the setting is the gate's.
func (h HookSetting) IsGate() bool { return h.pausesLikeGate() && len(h.LifecycleStages) == 1 }

func (h HookSetting) pausesLikeGate() bool {
	timeout := h.TimeoutConfiguration
	return h.TargetType == "PAUSE" && slices.Contains(h.LifecycleStages, GateStage) &&
		timeout.Action == HookContinue && time.Duration(timeout.TimeoutInMinutes)*time.Minute == GateTimeout
}

// HookSetup is which hooks a service had at some time.
type HookSetup struct {
	At time.Time `json:"at,omitzero"`
	// Gate says that it has the gate's hook, and Others that it has any besides.
	Gate   bool `json:"gate,omitempty"`
	Others bool `json:"others,omitempty"`
	// Lookalike says that one of those has more stages, and at the gate's stage cannot be told from it.
	Lookalike bool `json:"lookalike,omitempty"`
	// GatedAt is when it was last found to have the gate's. GatedSince is when revguard first saw that
	// for itself: CloudTrail's history reaches back to before any hook's event was heard.
	GatedSince time.Time `json:"gatedSince,omitzero"`
	GatedAt    time.Time `json:"gatedAt,omitzero"`
	// Told is the news that people last had, or needed no telling of, at ToldAt.
	Told   HookNews  `json:"told,omitempty"`
	ToldAt time.Time `json:"toldAt,omitzero"`
}

// gatedAt reports whether the service was found to have the gate's hook both before a time and since.
func (h HookSetup) gatedAt(at time.Time) bool {
	return !h.GatedSince.IsZero() && h.GatedSince.Unix() <= at.Unix() && at.Unix() <= h.GatedAt.Unix()
}

// HookNews is a way in which a service's hooks and the Gate parameter have come apart.
type HookNews string

// A service in Gate has lost the hook, or one with the hook is not in Gate.
const (
	HookLost       HookNews = "lost"
	HookUnanswered HookNews = "unanswered"
)

// News returns what is wrong with the setup of a service that is in Gate, or is not, or "".
func (h HookSetup) News(inGate bool) HookNews {
	switch {
	case h.Gate && !inGate:
		return HookUnanswered
	case !h.Gate && inGate && !h.GatedAt.IsZero():
		return HookLost
	}
	return ""
}

// HookSetup returns the hooks of a snapshot that was taken at a time.
func (s Snapshot) HookSetup(at time.Time) HookSetup {
	setup := HookSetup{At: at}
	for _, hook := range s.DeploymentConfiguration.LifecycleHooks {
		if hook.IsGate() {
			setup.Gate, setup.GatedAt = true, at
		} else {
			setup.Others, setup.Lookalike = true, setup.Lookalike || hook.pausesLikeGate()
		}
	}
	return setup
}

func (h HookSetup) merge(other HookSetup) HookSetup {
	switch other.At.Compare(h.At) {
	case 1:
		h.At, h.Gate, h.Others, h.Lookalike = other.At, other.Gate, other.Others, other.Lookalike
	case 0:
		h.Gate, h.Others, h.Lookalike = h.Gate || other.Gate, h.Others || other.Others, h.Lookalike || other.Lookalike
	}
	if other.ToldAt.After(h.ToldAt) {
		h.Told, h.ToldAt = other.Told, other.ToldAt
	}
	h.GatedSince, h.GatedAt = earliest(h.GatedSince, other.GatedSince), latest(h.GatedAt, other.GatedAt)
	return h
}
