package prune

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"revguard/internal/aws/ecs"
	"revguard/internal/aws/ledger"
	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/retain"
)

// survey is one reading of everything that uses a revision.
type survey struct {
	began, ended time.Time
	subjects     map[fact.Subject]retain.User
	// tasks outlive the rollouts, and even the services, that started them.
	tasks []retain.User
}

func (s survey) users() (users []retain.User) {
	for _, subject := range slices.Sorted(maps.Keys(s.subjects)) {
		users = append(users, s.subjects[subject])
	}
	return append(users, s.tasks...)
}

// fresh reports whether no more time has passed since the survey than it took.
// So a small account is read again for every write, and a large one is read for
// half of the time.
func (s survey) fresh(now time.Time) bool { return now.Sub(s.ended) < s.ended.Sub(s.began) }

// survey reads the whole account. What cannot be read may use any revision.
func (p *Pruner) survey(ctx context.Context) error {
	s := survey{began: p.Clock.Now(), subjects: map[fact.Subject]retain.User{}}
	if err := p.readAll(ctx, &s); err != nil {
		return fmt.Errorf("cannot tell which revisions are in use: %w", err)
	}
	s.ended = p.Clock.Now()
	p.seen = s
	return nil
}

func (p *Pruner) readAll(ctx context.Context, s *survey) error {
	for _, kind := range fact.JobKinds {
		jobs, err := p.ECS.Jobs(ctx, kind)
		if err != nil {
			return err
		}
		for _, job := range jobs {
			if err := p.readJob(ctx, s, job); err != nil {
				return err
			}
		}
	}
	clusters, err := p.ECS.Clusters(ctx)
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		tasks, err := p.ECS.Tasks(ctx, cluster)
		if err != nil {
			return err
		}
		for _, task := range tasks {
			name := string(task.Service)
			if name == "" {
				name = "task " + cluster + "/" + task.ID
			}
			s.tasks = append(s.tasks, retain.User{Name: name, Uses: []fact.Ref{task.Revision}})
		}
		for page, err := range p.ECS.ServicePages(ctx, cluster) {
			if err != nil {
				return err
			}
			for batch := range slices.Chunk(page, ecs.DescribeBatch) {
				if err := p.readServices(ctx, s, batch...); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// reread reads once more the subjects that have to do with a family, which are
// the likeliest to go back to one of its revisions.
func (p *Pruner) reread(ctx context.Context, family string) error {
	for _, subject := range slices.Sorted(maps.Keys(p.seen.subjects)) {
		var err error
		switch user := p.seen.subjects[subject]; {
		case !slices.ContainsFunc(slices.Concat(user.Uses, user.Releases), func(ref fact.Ref) bool { return ref.Family == family }):
		case subject.IsJob():
			err = p.readJob(ctx, &p.seen, subject)
		default:
			err = p.readServices(ctx, &p.seen, subject)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Pruner) readJob(ctx context.Context, s *survey, subject fact.Subject) error {
	targets, err := p.ECS.EveryTarget(ctx, subject)
	if err != nil {
		return err
	}
	user := retain.User{Name: string(subject)}
	for _, target := range targets {
		user.Uses = append(user.Uses, target.Names)
	}
	s.subjects[subject] = user
	return nil
}

// secondOpinion is how long ECS has to find a service that it listed.
const secondOpinion = 15 * time.Second

// readServices reads the ledger first, so that the live read is the later one.
func (p *Pruner) readServices(ctx context.Context, s *survey, subjects ...fact.Subject) error {
	items, err := p.Ledger.SubjectsNamed(ctx, subjects)
	if err != nil {
		return err
	}
	users := make([]retain.User, len(items))
	for i, item := range items {
		if users[i], err = p.past(ctx, item); err != nil {
			return err
		}
	}
	live, err := p.ECS.Services(ctx, subjects...)
	if err == nil && len(live) < len(subjects) { // One reply that a service is missing may be stale.
		if err = p.Clock.Sleep(ctx, secondOpinion); err == nil {
			live, err = p.ECS.Services(ctx, subjects...)
		}
	}
	if err != nil {
		return err
	}
	for i, subject := range subjects {
		for _, rollout := range live[subject].Facts().Rollouts {
			users[i].Uses = append(users[i].Uses, rollout.Revision)
		}
		s.subjects[subject] = users[i]
	}
	return nil
}

// past returns what the ledger says of a service.
func (p *Pruner) past(ctx context.Context, item *ledger.SubjectItem) (retain.User, error) {
	user := retain.User{Name: string(item.Subject)}
	history, err := p.Ledger.History(ctx, item, 0)
	if err != nil {
		return user, err
	}
	if len(history) == 0 {
		return user, nil
	}
	slices.Reverse(history)
	var refs []fact.Ref
	for _, d := range history {
		if refs = append(refs, d.Revision); d.By.Tool.Infrastructure() {
			user.FromCode = d
		}
	}
	evidence := fact.Evidence{
		SubjectFacts: item.SubjectFacts, Past: history[:len(history)-len(item.Timeline())], Revisions: fact.Revisions{},
	}
	if evidence.Revisions, err = p.Ledger.Revisions(ctx, refs...); err != nil {
		return user, err
	}
	// What runs comes first, and then what a rollback would go to.
	b := blame.Of(evidence, p.Settings)
	good := b.GoodReleases()
	for _, run := range slices.Concat(good[:min(1, len(good))], b.EarlierReleases(), good) {
		if !slices.Contains(user.Releases, run.Revision) {
			user.Releases = append(user.Releases, run.Revision)
		}
	}
	// Where the record is too short, any of the revisions below its first deployment may be a good release.
	for below := history[0].Revision.Step(-1); len(user.Releases) < p.Policy.Releases && !history[0].Birth &&
		below.Number > 0; below = below.Step(-1) {
		user.Releases = append(user.Releases, below)
	}
	return user, nil
}
