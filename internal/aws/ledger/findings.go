package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/settings"
)

// Unsent is a finding's place in the outbox, which it keeps until every sink
// has had what it is due, or an incident's, which it keeps while it has work left.
type Unsent struct {
	ID    string    `json:"id"`
	Since time.Time `json:"since"`
}

// caseChanges returns the writes that bring a stored case up to date.
func (f *SubjectState) caseChanges(c finding.Tracked, now time.Time) ([]change, error) {
	stored := f.cases[findingKey(c.ID)]
	stored.key = findingKey(c.ID)
	old, err := decode[finding.Tracked](stored)
	next := replace(stored, c)
	if err != nil || next.doc == stored.doc {
		return nil, err
	}
	changes := []change{next}
	switch {
	case c.State == finding.Open && old.State != finding.Open:
		changes = append(changes, overwrite(openKey(c.ID), c.ID))
	case c.State != finding.Open && old.State == finding.Open:
		changes = append(changes, erase(openKey(c.ID)))
	}
	if !c.Pending && (old.Pending || encode(old.Finding) != encode(c.Finding)) {
		// The item takes the finding's version, so that the notifier cannot clear
		// the outbox of a revision that it has not seen.
		place := overwrite(outboxKey(c.ID), Unsent{ID: c.ID, Since: now})
		place.version = stored.version
		changes = append(changes, place)
	}
	return changes, nil
}

// Outbox returns the findings and incidents that wait for the notifier.
func (l *Ledger) Outbox(ctx context.Context) ([]Unsent, error) {
	return list[Unsent](ctx, l, span{pk: outbox}, 0)
}

// Filter selects findings. Its zero value selects all that stand.
type Filter struct {
	State    finding.State
	Kinds    []finding.Kind
	Subjects fact.Patterns
	Since    time.Time
	Until    time.Time
	// Withdrawn includes those that a late fact disproved.
	Withdrawn bool
	// Incident also selects findings that have moved out of it, since its messages named them.
	Incident string
	Team     string
}

func (f Filter) match(c finding.Tracked) bool {
	return c.ID != "" && (!c.Pending || c.Repair != "") && (f.Withdrawn || !c.Withdrawn) &&
		(f.State == "" || f.State == c.State) &&
		(len(f.Kinds) == 0 || slices.Contains(f.Kinds, c.Kind)) &&
		(len(f.Subjects) == 0 || f.Subjects.Match(string(c.Subject))) &&
		!c.Time.Before(f.Since) && (f.Until.IsZero() || c.Time.Before(f.Until))
}

// Findings returns those that the filter selects, oldest first.
func (l *Ledger) Findings(ctx context.Context, filter Filter) ([]finding.Finding, error) {
	found := []finding.Finding{}
	if filter.State == finding.Open {
		ids, err := list[string](ctx, l, span{pk: open}, 0)
		if err != nil {
			return nil, err
		}
		keys := make([]key, len(ids))
		for i, id := range ids {
			keys[i] = findingKey(id)
		}
		rows, err := l.getAll(ctx, keys)
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			c, err := decode[finding.Tracked](r)
			if err != nil {
				return nil, err
			}
			if filter.match(c) {
				found = append(found, c.Finding)
			}
		}
	} else {
		// An id has the time first known, which a late fact may have revised.
		s := span{pk: findings, last: highest}
		if !filter.Since.IsZero() {
			s.first = filter.Since.Add(-time.Hour).UTC().Format(finding.IDLayout)
		}
		for c, err := range each[finding.Tracked](ctx, l, s) {
			if err != nil {
				return nil, err
			}
			if filter.match(c) {
				found = append(found, c.Finding)
			}
		}
	}
	slices.SortFunc(found, func(a, b finding.Finding) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	return l.labelled(ctx, found, filter)
}

// labelled fills in each finding's incident and team, and keeps those that the filter selects.
func (l *Ledger) labelled(ctx context.Context, found []finding.Finding, filter Filter) ([]finding.Finding, error) {
	keys := make([]key, len(found))
	for i, f := range found {
		keys[i] = deliveryKey(f.ID)
	}
	rows, err := l.getAll(ctx, keys)
	if err != nil {
		return nil, err
	}
	kept := found[:0]
	for i, f := range found {
		d, err := decode[Delivery](rows[keys[i]])
		if err != nil {
			return nil, err
		}
		f = d.label(f)
		inIncident := slices.Contains(append(d.Former, "", f.Incident), filter.Incident)
		if inIncident && (filter.Team == "" || filter.Team == cmp.Or(f.Team, settings.DefaultTeam)) {
			kept = append(kept, f)
		}
	}
	return kept, nil
}

// Tracked returns those of the findings with these ids that exist, in the same order.
func (l *Ledger) Tracked(ctx context.Context, ids ...string) (cases []finding.Tracked, err error) {
	err = l.eachTracked(ctx, ids, func(c finding.Tracked, _ Delivery) { cases = append(cases, c) })
	return cases, err
}

// Outline is a finding without its changes, so that thousands fit in memory.
type Outline struct {
	finding.Tracked
	// Sinks has what each sink has had of it, or is to get in a report.
	Sinks map[string]Sent
}

// Outlines returns those of the findings with these ids that exist, in the same order.
func (l *Ledger) Outlines(ctx context.Context, ids []string) (all []Outline, err error) {
	err = l.eachTracked(ctx, ids, func(c finding.Tracked, d Delivery) {
		c.Changes = nil
		all = append(all, Outline{c, d.Sinks})
	})
	return all, err
}

func (l *Ledger) eachTracked(ctx context.Context, ids []string, use func(finding.Tracked, Delivery)) error {
	for some := range slices.Chunk(ids, batchKeys) {
		var keys []key
		for _, id := range some {
			keys = append(keys, findingKey(id), deliveryKey(id))
		}
		rows, err := l.getAll(ctx, keys)
		if err != nil {
			return err
		}
		for _, id := range some {
			c, findingErr := decode[finding.Tracked](rows[findingKey(id)])
			d, deliveryErr := decode[Delivery](rows[deliveryKey(id)])
			if err := errors.Join(findingErr, deliveryErr); err != nil {
				return err
			}
			if c.ID != "" {
				c.Finding = d.label(c.Finding)
				use(c, d)
			}
		}
	}
	return nil
}
