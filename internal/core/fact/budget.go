package fact

import (
	"maps"
	"strings"
	"time"
)

// Budget has the stack's repairs of the past hour: when each finding's was last attempted.
// A repair reserves its share before it writes, and then spends it or gives it back.
type Budget map[string]time.Time

const (
	// reservedMark ends the key of a share that may yet be given back.
	reservedMark = " reserved"
	// reservedFor is how long that is waited for. After it, the share counts as spent.
	reservedFor = 15 * time.Minute
)

// Allows reports whether there is a share for a finding's repair. To try the same again costs nothing more.
func (b Budget) Allows(id string, now time.Time, perHour int) bool {
	return len(b.Reserve(id, now)) <= perHour
}

// Spent reports whether there would be none even if every repair that is under way gave its share back.
func (b Budget) Spent(id string, now time.Time, perHour int) bool {
	made := maps.Clone(b)
	maps.DeleteFunc(made, func(key string, at time.Time) bool {
		return strings.HasSuffix(key, reservedMark) && now.Sub(at) < reservedFor
	})
	return !made.Allows(id, now, perHour)
}

// Reserve returns the budget with a share for a finding's repair.
func (b Budget) Reserve(id string, now time.Time) Budget {
	next := Budget{}
	maps.Copy(next, b)
	maps.DeleteFunc(next, func(key string, at time.Time) bool { return key == id || now.Sub(at) > time.Hour })
	next[id+reservedMark] = now
	return next
}

// Spend returns the budget once a finding's repair has been made. One that reserved no share costs none.
func (b Budget) Spend(id string) Budget {
	next := b.Refund(id)
	if at, reserved := b[id+reservedMark]; reserved {
		next[id] = at
	}
	return next
}

// Refund returns the budget without the share of a repair that was not made after all.
func (b Budget) Refund(id string) Budget {
	next := maps.Clone(b)
	delete(next, id+reservedMark)
	return next
}
