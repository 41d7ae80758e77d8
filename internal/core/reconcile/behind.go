package reconcile

import (
	"cmp"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
	"revguard/internal/core/verdict"
)

// behindFor is how long a job has to catch up by itself, as it does at the next apply.
const behindFor = 24 * time.Hour

// ReadLags asks for a LagsRead.
type ReadLags struct {
	isRead
	Facts fact.SubjectFacts
}

// LagsRead says how far a job is left behind now.
type LagsRead []fact.Lag

func (o LagsRead) apply(d *decision) { d.Job.Lags, d.lagsRead = o, true }

// judgeLags raises left-behind for each of a job's revisions that has been behind for a day.
func (d *decision) judgeLags() {
	if d.request != nil && len(d.Job.Lags) > 0 && !d.lagsRead {
		d.ask(ReadLags{Facts: d.SubjectFacts}) // The release may have been backed out since the last sweep.
	}
	for _, ref := range d.Job.Starts() {
		lag, behind := d.Job.Lag(ref)
		c := d.find(func(c finding.Tracked) bool { return c.Kind == finding.LeftBehind && c.From == ref && !c.Left })
		if !behind || d.ignored() {
			continue
		}
		if due := d.behindSince(lag).Add(behindFor); c == nil && d.now.Before(due) {
			d.waiting(due)
		} else if c == nil && d.fresh() {
			c = d.raise(due, "behind "+ref.String()+d.now.String())
			c.Kind, c.Severity, c.Unmovable = finding.LeftBehind, finding.Warning, d.unmovable()
			// Runs were first noted by the release that first looked for this.
			c.Preexisting = !due.After(cmp.Or(d.Control.RunsNotedSince, d.now))
		}
		if c != nil && c.State == finding.Open {
			setRevisions(c, ref, lag.To)
			c.Behind = finding.Behind{Service: lag.Service, Releases: lag.Releases}
		}
	}
}

// behindSince is when the services got ahead or, if that was later, the job was pinned or enabled.
// A job that the first look at everything found is taken to have been there all along.
func (d *decision) behindSince(lag fact.Lag) time.Time {
	if d.Job.EnabledAt.After(lag.Since) {
		lag.Since = d.Job.EnabledAt
	}
	for _, move := range slices.Backward(d.Job.Moves) {
		found := !move.By.Known() && move.Start.Equal(d.Job.FoundAt) &&
			(d.foundBySurvey(move.Start) || move.Start.Sub(d.Control.RunsNotedSince) < time.Hour)
		if move.Revision == lag.From && !found && move.Start.After(lag.Since) {
			return move.Start
		}
	}
	return lag.Since
}

// caughtUp reports whether a left-behind is over. One that was accepted lasts as long as the job names that revision.
func (d *decision) caughtUp(c finding.Tracked) bool {
	_, behind := d.Job.Lag(c.From)
	return !behind && (c.Accepted.At.IsZero() || !slices.Contains(d.Runs(), c.From))
}

// catchUp plans a job's way to the release. If the service once ran the job's very
// definition, that is the service's own. Otherwise it is the job's, with the newer images and their stamps.
func (d *decision) catchUp(c finding.Tracked) (Target, verdict.Target) {
	lag, _ := d.Job.Lag(c.From)
	job, was, previous, release := d.body(c.From), d.body(lag.Was), d.body(lag.Previous), d.body(lag.To)
	target := Target{Source: lag.To, SettingsFrom: c.From}
	switch {
	case job == nil || release == nil:
	case was != nil && was.Fingerprint() == job.Fingerprint():
		target = d.whole(lag.To)
	case was != nil && previous != nil:
		// A stamp is a field that the job shared with the service, and that the releases since have kept changing.
		layout := taskdef.NewLayout(job, was, previous, release)
		own, then, before, now := layout.Values(job), layout.Values(was), layout.Values(previous), layout.Values(release)
		var stamps []taskdef.Field
		for field, value := range own {
			if then[field] == value && before[field] != value && now[field] != before[field] && field != taskdef.Sizes {
				stamps = append(stamps, field)
			}
		}
		target.Content = layout.Take(job.WithImages(lag.Images), release, stamps)
	default:
		target.Content = job.WithImages(lag.Images)
	}
	return target, verdict.Target{Content: target.Content}
}
