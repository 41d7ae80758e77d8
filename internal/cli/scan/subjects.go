package scan

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/lag"
	"revguard/internal/core/reconcile"
)

func (s *scanner) service(ctx context.Context, subject fact.Subject, snapshot fact.Snapshot) error {
	d, err := s.account.Evidence(ctx, subject, snapshot)
	if err == nil {
		err = s.wayBack(ctx, d)
	}
	if err == nil {
		err = s.judge(ctx, d)
	}
	if err == nil {
		s.report.Pipelines = append(s.report.Pipelines, blame.SuggestPipelines(d.Timeline())...)
		s.report.Scanned.Services++
		for _, repository := range lag.Repositories(d.Revisions[cmp.Or(d.Runs()...)]) {
			s.running[repository] = append(s.running[repository], d)
		}
	}
	return err
}

// judge reports what the guard would have open on a subject, had it been there all along.
func (s *scanner) judge(ctx context.Context, d fact.Evidence) error {
	findings, err := s.account.Judge(ctx, reconcile.Config{Settings: s.Settings, Site: s.Site}, d, s.account.Clock.Now())
	for i := range findings {
		c := &findings[i]
		if c.Key != "" && s.ownMove(ctx, *c) {
			c.State, c.Severity = finding.Closed, finding.Info
		}
		if at := d.Revisions[c.From].DeregisteredAt; c.Kind == finding.InactiveRevision && d.Subject.IsJob() && !at.IsZero() {
			c.Time = at // The finding is dated by when the job was first read.
		}
		if c.State != finding.Open {
			continue
		}
		f := Finding{Finding: c.Finding}
		if f.Kind == finding.StaleImage {
			f.Registrants = registrants(d.Revisions, f.To)
		}
		s.add(f)
	}
	if err != nil {
		return err
	}
	return s.addLanes(ctx, d, findings)
}

// ownMove reports whether revguard made a finding's move. CloudTrail's history lags by
// minutes, so a move with no caller is looked up in the ledger, if that can be read.
func (s *scanner) ownMove(ctx context.Context, c finding.Tracked) bool {
	if c.By.Known() || s.Ledger == nil || c.State != finding.Open {
		return c.By.Tool == fact.Revguard
	}
	head, err := s.Ledger.Subject(ctx, c.Subject)
	return err == nil && slices.ContainsFunc(head.Timeline(), func(d fact.Deployment) bool { return d.Key == c.Key && d.Purpose != "" })
}

// wayBack reports a service whose previous release has no ACTIVE revision left, or an image that is gone.
func (s *scanner) wayBack(ctx context.Context, d fact.Evidence) error {
	if s.Ledger != nil { // It knows what people have accepted, if it can be read.
		if head, err := s.Ledger.Subject(ctx, d.Subject); err == nil {
			d.Intents = head.Intents
		}
	}
	earlier := blame.Of(d, s.Settings).EarlierReleases()
	if len(earlier) == 0 {
		return nil
	}
	ref := earlier[0].Revision
	previous := d.Revisions[ref]
	noWayBack := Finding{Finding: finding.Finding{
		Kind: NoWayBack, Severity: finding.Info, Subject: d.Subject, State: finding.Open,
		Time: cmp.Or(previous.UnusableSince(), s.account.Clock.Now()), Count: 1, From: d.Runs()[0], To: ref, By: previous.DeregisteredBy,
	}}
	for _, image := range slices.Compact(slices.Sorted(maps.Values(previous.Images))) {
		reading, err := s.account.Image(ctx, image)
		if err != nil {
			return err
		}
		if reading.Gone {
			noWayBack.Images = append(noWayBack.Images, image)
		}
	}
	if len(noWayBack.Images) > 0 {
		noWayBack.Severity, noWayBack.By = finding.Warning, fact.Writer{} // No copy can bring an image back.
		s.add(noWayBack)
	}
	if !previous.Unusable() || len(noWayBack.Images) > 0 {
		return nil
	}
	if _, err := s.latest(ctx, ref.Family); err != nil {
		return err
	}
	for _, other := range s.account.Known(ref.Family) {
		if !other.Unusable() && other.Content == previous.Content {
			return nil
		}
	}
	s.add(noWayBack)
	return nil
}

func (s *scanner) job(ctx context.Context, subject fact.Subject, job fact.Job) error {
	if len(job.ChosenAtRunTime) > 0 {
		s.report.ChosenAtRunTime = append(s.report.ChosenAtRunTime, subject)
	}
	job.Targets = slices.DeleteFunc(job.Targets, func(t fact.Target) bool { return !s.Clusters.Allow(t.Cluster) || !s.use(t.Names.Family) })
	if len(job.Targets) == 0 {
		return nil
	}
	d := fact.Evidence{SubjectFacts: fact.SubjectFacts{Subject: subject, Job: job}, Revisions: fact.Revisions{}}
	for i, target := range job.Targets {
		runs, err := s.runs(ctx, target.Names)
		if err == nil {
			err = s.account.Add(ctx, d.Revisions, runs)
		}
		if err != nil {
			return err
		}
		job.Targets[i].Runs = runs
	}
	if err := s.account.AddWriters(ctx, &d.SubjectFacts); err != nil {
		return err
	}
	for _, target := range job.Targets {
		if err := s.addFollowed(ctx, &d, target); err != nil {
			return err
		}
	}
	for _, ref := range job.Starts() {
		if found, behind := s.lagOf(d.Revisions[ref]); behind {
			d.Job.Lags = append(d.Job.Lags, found)
		}
	}
	*s.report.Scanned.jobs(subject.Kind())++
	return s.judge(ctx, d)
}

// addFollowed gives a target that names a bare family that family's past, as if it had always followed it.
func (s *scanner) addFollowed(ctx context.Context, d *fact.Evidence, target fact.Target) error {
	if !target.Names.Bare() {
		return nil
	}
	refs, err := s.account.Latest(ctx, target.Names.Family, s.Depth, fact.Active, fact.Inactive)
	if err == nil {
		err = s.account.Add(ctx, d.Revisions, refs...)
	}
	var family []fact.Revision
	for _, ref := range refs {
		family = append(family, d.Revisions[ref])
	}
	var services [][]fact.Deployment
	for _, repository := range lag.Repositories(d.Revisions[target.Runs]) {
		for _, service := range s.running[repository] {
			services = append(services, service.Timeline())
		}
	}
	d.Job.Moves = slices.DeleteFunc(d.Job.Moves, func(move fact.Deployment) bool { return move.ID == target.ID })
	for _, move := range fact.WithEchoes(fact.LatestChanges(family, s.account.Clock.Now()), family, services) {
		move.ID, move.Key = target.ID, target.ID+move.Key
		d.Job.Moves = append(d.Job.Moves, move)
	}
	return err
}

// lagOf says whether the services that were scanned have left a job's revision behind.
func (s *scanner) lagOf(pinned fact.Revision) (fact.Lag, bool) {
	var services []lag.Service
	for _, repository := range lag.Repositories(pinned) {
		for _, d := range s.running[repository] {
			known := fact.Revisions{pinned.Ref: pinned}
			maps.Copy(known, d.Revisions)
			services = append(services, lag.NewService(d.Subject, slices.Concat(d.Past, d.Timeline()), known))
		}
	}
	return lag.Of(pinned, nil, services, s.Settings.Moving)
}

// runs resolves a bare family to its latest ACTIVE revision or, if there is none, the last that was.
func (s *scanner) runs(ctx context.Context, names fact.Ref) (fact.Ref, error) {
	if !names.Bare() {
		return names, nil
	}
	latest, err := s.account.Latest(ctx, names.Family, 1, fact.Active)
	if err != nil || len(latest) > 0 {
		return cmp.Or(latest...), err
	}
	return s.account.ECS.LastActive(ctx, names.Family)
}

// latest reads a family's latest revisions, and returns their names, newest first.
func (s *scanner) latest(ctx context.Context, family string) ([]fact.Ref, error) {
	refs, err := s.account.Latest(ctx, family, s.Depth, fact.Active, fact.Inactive)
	if err != nil {
		return nil, err
	}
	return refs, s.account.Add(ctx, fact.Revisions{}, refs...)
}

// family folds all of a family's no-ops into one finding.
func (s *scanner) family(ctx context.Context, name string) error {
	defer s.account.ForgetBodies()
	refs, err := s.latest(ctx, name)
	if err != nil || len(refs) == 0 {
		return err
	}
	s.report.Scanned.Families++
	s.report.Scanned.Revisions += len(refs)
	if more, _ := s.account.Latest(ctx, name, s.Depth+1, fact.Active, fact.Inactive); len(more) > len(refs) { // The lists are at hand.
		s.report.Scanned.Truncated++
	}
	known := s.account.Known(name)
	if page := s.report.Page; page != nil {
		page.AddNoops(page.Places[0], name, known)
	}
	noops := slices.DeleteFunc(refs, func(ref fact.Ref) bool { return !known.IsNoop(ref) })
	if len(noops) == 0 {
		return nil
	}
	slices.Reverse(noops)
	first := known[noops[0]]
	s.add(Finding{Revisions: noops, Registrants: registrants(known, noops...), Finding: finding.Finding{
		Kind: finding.Noop, Severity: finding.Info, Subject: fact.Subject(name), State: finding.Closed,
		Time: first.RegisteredAt, Count: len(noops), From: first.Ref.Step(-1), To: first.Ref, By: first.RegisteredBy,
	}})
	return nil
}

// registrants returns who registered revisions, the busiest first.
func registrants(known fact.Revisions, refs ...fact.Ref) []Registrant {
	counts := map[string]int{}
	for _, ref := range refs {
		counts[cmp.Or(known[ref].RegisteredBy.Principal, "unknown")]++
	}
	var list []Registrant
	for _, principal := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, Registrant{principal, counts[principal]})
	}
	slices.SortStableFunc(list, func(a, b Registrant) int { return b.Count - a.Count })
	return list
}

func (s *scanner) add(f Finding) {
	f.Finding = s.complete(f.Finding)
	s.report.Findings = append(s.report.Findings, f)
}

// complete returns a finding as a scan has it: with no repair, and a next command that needs no stack.
func (s *scanner) complete(f finding.Finding) finding.Finding {
	f.Repair, f.RepairDetail, f.Preexisting, f.IfAccident, f.IfMeant = "", "", false, "", ""
	if f.Time.IsZero() && f.Kind != finding.Noop {
		f.Time = s.account.Clock.Now()
	}
	f.ID = finding.NewID(f.Time, f.Subject, string(f.Kind)+f.From.String()+f.To.String())
	f.Account, f.Region, f.Changes = s.Site.Account, s.Site.Region, append([]finding.Change{}, f.Changes...)
	switch f.Kind {
	case finding.Noop:
		f.Next = s.Site.Command("diff", []string{f.From.String(), f.To.String()}, "--explain")
	case finding.InactiveRevision, finding.MissingImage:
		f.Next = s.Site.Command("show", []string{f.From.String()})
	case NoWayBack:
		f.Next = s.Site.Command("show", []string{f.To.String()})
	default:
		f.Next = s.Site.Command("diff", []string{f.From.String(), f.To.String()})
	}
	return f
}
