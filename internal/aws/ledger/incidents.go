package ledger

import (
	"context"
	"strings"
	"time"

	"revguard/internal/core/incident"
)

// An incident's partition has an item for each finding, one for each piece of news
// that waits, and one for the pager. While it has work left, the incident is in the
// outbox under its own id, and Since is when that work is next looked at.
const (
	incidentPrefix = "INCIDENT#"
	memberPrefix   = "finding#"
)

// IncidentReport returns the report in which news waits for an incident's next message.
func IncidentReport(id string) Report { return Report(incidentPrefix + id) }

// IsIncident reports whether r is an IncidentReport.
func (r Report) IsIncident() bool { return strings.HasPrefix(string(r), incidentPrefix) }

// Channel names a team's share of a sink, which is what an incident's report goes to.
func Channel(sink, team string) string { return sink + "/" + team }

func seriesKey(cause string) key { return key{incidentPrefix + "CAUSE#" + cause, "-"} }

func memberKey(in, id string) key { return key{incidentPrefix + in, memberPrefix + id} }

func pageKey(in string) key { return key{incidentPrefix + in, "page"} }

// EditSeries applies edit to the incidents of a cause. Begin stores the result.
func (l *Ledger) EditSeries(ctx context.Context, o *Outgoing, cause string, edit func(*incident.Series)) error {
	old, err := l.get(ctx, seriesKey(cause))
	if err != nil {
		return err
	}
	series, err := decode[incident.Series](old)
	if err != nil {
		return err
	}
	before := encode(series)
	edit(&series)
	if next := replace(old, series); next.doc != before {
		o.stage(next)
	}
	return nil
}

// Enter moves the finding into an incident, out of any that it was in.
func (o *Outgoing) Enter(id, cause string) {
	if o.Incident != "" {
		o.stage(erase(memberKey(o.Incident, o.id)))
		o.Former = append(o.Former, o.Incident)
	}
	o.stage(overwrite(memberKey(id, o.id), o.id))
	o.Incident, o.Cause = id, cause
}

// Waits reports whether the news that was left for a sink's report has yet to be sent.
func (l *Ledger) Waits(ctx context.Context, o *Outgoing, sink string) (bool, error) {
	r, err := l.get(ctx, o.waitingKey(o.Sinks[sink].Via, sink))
	return r.exists(), err
}

// Wake has Begin put an incident in the outbox, to be looked at by a time. It
// reports whether a look must be asked for, because none is coming by then.
func (l *Ledger) Wake(ctx context.Context, o *Outgoing, id string, now, by time.Time) (ask bool, err error) {
	old, err := l.get(ctx, outboxKey(id))
	if err != nil {
		return false, err
	}
	entry, err := decode[Unsent](old)
	if ask = !entry.Since.After(now) || entry.Since.After(by); ask {
		entry = Unsent{ID: id, Since: by}
	}
	// Even an equal entry is written, so that a look that is under way cannot clear it.
	o.stage(replace(old, entry))
	return ask, err
}

// Page is what the pager has had of an incident.
type Page struct {
	// Open says that an alert may be open. It is stored before the first is sent.
	Open bool `json:"open,omitempty"`
	// Findings are those that the alert speaks of.
	Findings map[string]Sent `json:"findings,omitempty"`
}

// IncidentState is an incident that has work left.
type IncidentState struct {
	Unsent
	Findings []Outline
	// Waiting has, for each Channel, since when the news of each finding has waited.
	Waiting map[string]map[string]time.Time
	Page    Page

	entry row
}

// Incident reads an incident that is in the outbox, or returns nil.
func (l *Ledger) Incident(ctx context.Context, id string) (*IncidentState, error) {
	entry, err := l.get(ctx, outboxKey(id))
	if err != nil || !entry.exists() {
		return nil, err
	}
	in := &IncidentState{entry: entry, Waiting: map[string]map[string]time.Time{}}
	if in.Unsent, err = decode[Unsent](entry); err != nil {
		return nil, err
	}
	var members []string
	for r, err := range l.query(ctx, span{pk: incidentPrefix + id}) {
		channel, member, _ := strings.Cut(r.key.sk, "#")
		switch {
		case err != nil:
		case r.key == pageKey(id):
			in.Page, err = decode[Page](r)
		case r.key == memberKey(id, member):
			members = append(members, member)
		default:
			if in.Waiting[channel] == nil {
				in.Waiting[channel] = map[string]time.Time{}
			}
			var w waiting
			w, err = decode[waiting](r)
			in.Waiting[channel][member] = w.Since
		}
		if err != nil {
			return nil, err
		}
	}
	in.Findings, err = l.Outlines(ctx, members)
	return in, err
}

// SetPage stores what the pager has had. The caller holds a lease on the incident.
func (l *Ledger) SetPage(ctx context.Context, id string, page Page) error {
	return l.write(ctx, overwrite(pageKey(id), page))
}

// Rest leaves an incident in the outbox until a time, or takes it out if that is
// zero. It returns ErrConflict if the incident has had news since it was read.
func (l *Ledger) Rest(ctx context.Context, in *IncidentState, until time.Time) error {
	if until.IsZero() {
		return l.write(ctx, eraseUnchanged(in.entry))
	}
	return l.write(ctx, replace(in.entry, Unsent{ID: in.ID, Since: until}))
}
