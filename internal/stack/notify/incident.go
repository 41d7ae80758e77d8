package notify

import (
	"context"
	"errors"
	"slices"
	"time"

	"revguard/internal/aws/ledger"
	"revguard/internal/aws/queue"
	"revguard/internal/core/alert"
	"revguard/internal/core/finding"
	"revguard/internal/core/incident"
)

// lookAt brings an incident's page up to date, sends each team the news that is
// due, and asks for another look when more will be.
func (n *Notifier) lookAt(ctx context.Context, id string) error {
	return n.Ledger.WithLease(ctx, n.Clock, "NOTIFY#"+id, deliveryTime, func(ctx context.Context, _ *ledger.Lease) error {
		in, err := n.Ledger.Incident(ctx, id)
		if err != nil || in == nil {
			return err
		}
		var jobs []func() error
		if n.Pager != nil {
			jobs = append(jobs, func() error { return n.page(ctx, in) })
		}
		var later []time.Time
		undecided := false
		for _, sink := range n.People {
			var teams []string
			for _, team := range teamsOf(in) {
				news, told, pending := n.share(in, sink, team)
				undecided = undecided || pending
				if len(news) == 0 {
					continue
				}
				if due := incident.Due(news, told); due.After(n.Clock.Now()) {
					later = append(later, due)
				} else {
					teams = append(teams, team)
				}
			}
			jobs = append(jobs, func() (err error) {
				for _, team := range teams {
					err = errors.Join(err, n.tellTeam(ctx, in, sink, team))
				}
				return err
			})
		}
		// A pending finding wakes its incident when it is settled, and so does each sweep.
		if err := apart(jobs); err != nil || undecided && len(later) == 0 {
			return err
		}
		return n.restUntil(ctx, in, later)
	})
}

func teamsOf(in *ledger.IncidentState) (teams []string) {
	for _, f := range in.Findings {
		teams = append(teams, f.Team)
	}
	return slices.Compact(slices.Sorted(slices.Values(teams)))
}

// share returns a team's findings whose news waits for a sink, those that it has
// been told of, and whether any other news waits for the guard's verdict or for its own delivery.
func (n *Notifier) share(in *ledger.IncidentState, sink Sink, team string) (news []incident.News, told []finding.Finding, pending bool) {
	for _, f := range in.Findings {
		since, waits := in.Waiting[ledger.Channel(sink.Name(), team)][f.ID]
		switch {
		case f.Team != team || f.Withdrawn:
		case f.Pending, waits && outruns(f, sink):
			pending = pending || waits
		case waits:
			news = append(news, incident.News{Finding: f.Finding, Since: since})
		case f.Severity.AtLeast(n.Settings.MinSeverity):
			told = append(told, f.Finding)
		}
	}
	return news, told, pending
}

// tellTeam sends an incident's next message, which has all of the team's findings.
func (n *Notifier) tellTeam(ctx context.Context, in *ledger.IncidentState, sink Sink, team string) error {
	r, channel := ledger.IncidentReport(in.ID), ledger.Channel(sink.Name(), team)
	last, err := n.Ledger.LastSending(ctx, r, channel)
	if err != nil {
		return err
	}
	return n.sending(ctx, r, sink, channel, last, func(findings []finding.Finding, site finding.Site) alert.Message {
		news, all, _ := n.share(in, sink, team)
		for _, f := range news {
			all = append(all, f.Finding)
		}
		// What the sending claimed was read later.
		all = slices.DeleteFunc(all, func(f finding.Finding) bool {
			return slices.ContainsFunc(findings, func(claimed finding.Finding) bool { return claimed.ID == f.ID })
		})
		return n.hushed(alert.OfIncident(append(all, findings...), site), findings...)
	})
}

// restUntil leaves an incident until the first of some times, or for good if there is none.
func (n *Notifier) restUntil(ctx context.Context, in *ledger.IncidentState, times []time.Time) error {
	var until time.Time
	if len(times) > 0 {
		until = slices.MinFunc(times, time.Time.Compare)
		wait := until.Sub(n.Clock.Now())
		if until.Equal(in.Since) && wait > lookDelay {
			return nil // That look has been asked for, and this is not it.
		}
		if err := n.Notices.Send(ctx, queue.Notice{Finding: in.ID}, wait); err != nil {
			return err
		}
	}
	if err := n.Ledger.Rest(ctx, in, until); !errors.Is(err, ledger.ErrConflict) {
		return err
	}
	return n.Notices.Send(ctx, queue.Notice{Finding: in.ID}, lookDelay)
}

// pages reports whether a finding is a reason to keep an alert open.
func (n *Notifier) pages(f finding.Finding) bool {
	return incident.NeedsPerson(f) && f.Severity.AtLeast(n.Settings.MinSeverity)
}

// page keeps one alert open for as long as an incident needs a person. It triggers
// again only with news, so that an alert which someone has resolved stays so.
func (n *Notifier) page(ctx context.Context, in *ledger.IncidentState) error {
	next, news := ledger.Page{Findings: map[string]ledger.Sent{}}, false
	var findings []finding.Finding
	for _, f := range in.Findings {
		was, paged := in.Page.Findings[f.ID]
		if f.Withdrawn || f.Pending && !paged {
			continue
		}
		if findings = append(findings, f.Finding); n.pages(f.Finding) {
			next.Findings[f.ID] = after(was, f.Finding)
			news = news || next.Findings[f.ID] != was
		}
	}
	var err error
	var arrived bool
	switch next.Open = len(next.Findings) > 0; {
	case news:
		// A crash just after the trigger must not leave an alert that nothing resolves.
		if !in.Page.Open {
			if err := n.Ledger.SetPage(ctx, in.ID, ledger.Page{Open: true}); err != nil {
				return err
			}
		}
		m := alert.OfIncident(findings, n.Site)
		if arrived, err = n.attempt(ctx, SinkPagerDuty, in.ID, func(ctx context.Context) error { return n.Pager.trigger(ctx, in.ID, m) }); arrived {
			n.Count(MetricAlertsSent)
		}
	case in.Page.Open && !next.Open:
		arrived, err = n.attempt(ctx, SinkPagerDuty, in.ID, func(ctx context.Context) error { return n.Pager.resolve(ctx, in.ID) })
	case len(next.Findings) == len(in.Page.Findings):
		return nil
	default:
		return n.Ledger.SetPage(ctx, in.ID, next)
	}
	if err != nil {
		return err
	}
	if err := n.Ledger.SetPage(ctx, in.ID, next); err != nil {
		return err
	}
	return n.Ledger.SetPagerAnswer(ctx, ledger.PagerAnswer{At: n.Clock.Now(), Refused: !arrived})
}
