package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"revguard/internal/core/fact"
	"revguard/internal/core/judge"
)

type rollbackFlags struct {
	consent
	to         string
	imagesOnly bool
}

func (p *program) rollbackCommand() *cobra.Command {
	var flags rollbackFlags
	cmd := &cobra.Command{
		Use:     "rollback CLUSTER/SERVICE",
		GroupID: groupChange,
		Short:   "Move a service back to its last good release",
		Long: `Move a service to its last good release: never a rollout that failed, an overwrite
that was repaired, or an image that is gone. If no ACTIVE revision has that content,
a copy is registered. The intent is recorded first, so the guard does not undo it.

With --images-only, today's settings stay, and so do the sidecars that infrastructure
code owns. With --to the revision that it already runs, nothing moves: revguard notes
that this was meant, and accepts the open finding.

A second rollback goes further back. To return to what was backed out, use --to.`,
		Example: `  revguard rollback prod/api
  revguard rollback prod/api --images-only
  revguard rollback prod/api --to 41 --dry-run
  revguard rollback prod/api --to v1.4.2 --images-only
  revguard rollback prod/api --to api:41 --yes`,
		Args:              arguments(1, 1),
		ValidArgsFunction: completeWith(p.listSubjects),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("to") && flags.to == "" {
				return errors.New("--to is empty: want a revision")
			}
			return p.rollback(cmd.Context(), args[0], flags)
		},
	}
	flags.addFlags(cmd)
	cmd.Flags().StringVar(&flags.to, "to", "", "the `revision` to go to, as a number, FAMILY:REVISION or an image tag that the service has run")
	cmd.Flags().BoolVar(&flags.imagesOnly, "images-only", false, "take back the release's images alone, and keep today's settings")
	p.completeFlag(cmd, "to", completeWith(p.listRevisions))
	return cmd
}

func (p *program) rollback(ctx context.Context, name string, flags rollbackFlags) error {
	subject, err := parseSubject(name)
	if err != nil {
		return err
	}
	in, err := p.stack(ctx)
	if err != nil {
		return err
	}
	m, err := p.planRollback(ctx, in, subject, flags)
	if err != nil {
		return err
	}
	if m.To == m.From {
		m.proposal.Purpose = fact.ToConfirm
		if flags.dryRun {
			p.sayf("%s already runs %s: this would only note that it was meant.", subject, m.From)
		} else if _, err = in.Apply(ctx, m.proposal); err == nil {
			p.sayf("%s already runs %s. That is noted as meant, and the guard will not undo it.", subject, m.From)
		}
		return errors.Join(err, p.answer(m))
	}
	approved, err := p.approve(ctx, flags.consent, m.print)
	if approved {
		err = p.carry(ctx, in, m)
	}
	return errors.Join(err, p.answer(m))
}

func (p *program) planRollback(ctx context.Context, in *installation, subject fact.Subject, flags rollbackFlags) (m *move, err error) {
	if subject.Kind() != fact.KindService {
		return nil, fmt.Errorf("%s is not a service: want CLUSTER/SERVICE%s", subject, didYouMean(p.nearServices(ctx, string(subject))))
	}
	request := judge.Request{Purpose: fact.ForRollback, ImagesOnly: flags.imagesOnly}
	var named fact.Ref
	if flags.to != "" {
		if request.To, err = p.revisionFlag(ctx, "to", flags.to, subject); err != nil {
			request.To = fact.Ref{}
		}
		// A tag can look like a revision, so it is one only if there is no such revision.
		if request.To.IsZero() || !p.hasRevision(ctx, request.To) {
			named, request.To, request.Tag = request.To, fact.Ref{}, flags.to
		}
	}
	var proposals []judge.Proposal
	err = p.patiently(ctx, "Planning", func() (err error) {
		proposals, err = in.Propose(ctx, subject, request)
		return err
	})
	switch {
	case errors.Is(err, judge.ErrGone):
		return nil, p.noSubject(ctx, string(subject))
	case errors.Is(err, judge.ErrNoSuchTag) && !named.IsZero():
		return nil, p.noRevision(ctx, named)
	case errors.Is(err, judge.ErrNoSuchTag):
		return nil, fmt.Errorf("--to: %q is not a revision, nor the tag of an image that %s has run", flags.to, subject)
	case errors.Is(err, judge.ErrNoEarlier):
		return nil, fmt.Errorf("%w: name a revision with --to", err)
	case errors.Is(err, judge.ErrUnmovable):
		return nil, fmt.Errorf("%w: \"revguard restore FAMILY:REV\" gives an ACTIVE revision to deploy with the service's own tool", err)
	case err != nil:
		return nil, err
	}
	return p.describeMove(ctx, in, proposals[0])
}

func (p *program) hasRevision(ctx context.Context, ref fact.Ref) bool {
	bodies, err := p.installed.Repairer().Bodies(ctx, ref)
	return err != nil || bodies[ref] != nil // The plan will meet the error again.
}

func (p *program) nearServices(ctx context.Context, name string) (services []string) {
	for _, near := range p.nearSubjects(ctx, name) {
		if isService(near) {
			services = append(services, near)
		}
	}
	return services
}
