// Package repair has the commands that answer a finding or change what runs: repair, rollback, restore and accept.
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"revguard/internal/cli/app"
	"revguard/internal/cli/console"
	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/reconcile"
)

type repairOptions struct {
	app.Consent
	waitFlags
	app.IncidentFlags
	keep, finding string
}

type repairAnswer struct {
	Moves []*move `json:"moves"`
	// Refused has the subjects for which no plan could be made.
	Refused []repairRefusal `json:"refused"`
}

type repairRefusal struct {
	Subject fact.Subject `json:"subject"`
	Error   string       `json:"error"`
}

// Command returns the repair command.
func Command(p *app.Program) *cobra.Command {
	var flags repairOptions
	cmd := &cobra.Command{
		Use:     "repair SUBJECT... | --incident ID",
		GroupID: app.GroupChange,
		Short:   "Make the repair that an open finding calls for",
		Long: `Make the repair that an open finding calls for, with your own credentials and
whatever held the guard back. If a deployment waits at the gate, stop it. A subject
is a service or a job, in which * matches anything. One that cannot be repaired
does not stop the others.`,
		Example: `  revguard repair prod/api
  revguard repair prod/api --keep api:42    # both revisions changed one field
  revguard repair 'rule:*' 'schedule:*' --dry-run
  revguard repair --incident inc-20260302-093000-4f2a9c`,
		Args:              flags.SubjectsUnlessGiven,
		ValidArgsFunction: app.CompleteWith(p.ListSubjects),
		RunE:              func(cmd *cobra.Command, args []string) error { return runRepair(cmd.Context(), p, args, flags) },
	}
	flags.AddFlags(cmd)
	flags.addWaitFlags(cmd)
	cmd.Flags().StringVar(&flags.keep, "keep", "", "the `revision` whose side to keep for the fields in conflict")
	cmd.Flags().StringVar(&flags.finding, "finding", "", "the `id` of the finding to repair, if the subject has several")
	flags.AddIncidentFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("finding", "incident")
	cmd.MarkFlagsMutuallyExclusive("finding", "team")
	p.CompleteFlag(cmd, "keep", app.CompleteWith(p.ListRevisions))
	return cmd
}

func runRepair(ctx context.Context, p *app.Program, args []string, flags repairOptions) error {
	patterns, err := app.ParsePatterns(args)
	if err != nil {
		return err
	}
	in, err := p.Stack(ctx)
	if err != nil {
		return err
	}
	if err := p.MustExist(ctx, in, patterns); err != nil {
		return err
	}
	open, err := flags.Open(ctx, in, patterns)
	if err != nil {
		return err
	}

	answer := repairAnswer{Moves: []*move{}, Refused: []repairRefusal{}}
	var errs []error
	targets := flags.targets(patterns, open)
	bar := p.Progress("Planning", len(targets))
	for _, target := range targets {
		moves, err := planRepair(ctx, p, in, target, flags.keep, open)
		if err != nil {
			errs = append(errs, err)
			answer.Refused = append(answer.Refused, repairRefusal{target.subject, p.Word(err)})
		}
		answer.Moves = append(answer.Moves, moves...)
		bar.Add(1)
	}
	bar.Done()

	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(answer.Moves) > 0:
		errs = append(errs, carryAll(ctx, p, in, answer, flags.Consent), flags.follow(ctx, p, in, answer.Moves...))
	case len(errs) == 0:
		p.Sayf("Nothing to repair: no open finding calls for it.")
		for _, f := range open {
			if !f.Kind.Repairable() {
				p.Sayf("For the %s finding on %s, run: %s", f.Kind, f.Subject, f.Next)
			}
		}
	}
	return errors.Join(append(errs, p.Answer(answer))...)
}

// repairTarget is a subject to plan for, and the finding to repair if that is chosen.
type repairTarget struct {
	subject fact.Subject
	finding string
}

// targets returns what to plan for. A subject that is named outright is looked at
// even if the ledger has yet to hear of its trouble. With --incident or --team, a
// subject's other findings are left alone.
func (flags repairOptions) targets(patterns fact.Patterns, open []finding.Finding) (targets []repairTarget) {
	for _, pattern := range patterns {
		if !app.IsWild(pattern) && !flags.Given() {
			targets = append(targets, repairTarget{fact.Subject(pattern), flags.finding})
		}
	}
	for _, f := range slices.Backward(open) {
		switch {
		case !f.Kind.Repairable():
		case flags.Given():
			targets = append(targets, repairTarget{f.Subject, f.ID})
		default:
			targets = append(targets, repairTarget{f.Subject, flags.finding})
		}
	}
	slices.SortStableFunc(targets, func(a, b repairTarget) int { return cmp.Compare(a.subject, b.subject) })
	// A service moves once, for its latest finding. A rule can have a finding for each of its targets.
	return slices.CompactFunc(targets, func(a, b repairTarget) bool { return a == b || a.subject == b.subject && !a.subject.IsJob() })
}

func planRepair(
	ctx context.Context, p *app.Program, in *app.Installation, target repairTarget, keepFlag string, open []finding.Finding,
) (moves []*move, err error) {
	subject := target.subject
	if subject.Kind() == fact.KindFamily {
		return nil, fmt.Errorf("%s is a family: want CLUSTER/SERVICE, rule:NAME or schedule:GROUP/NAME%s",
			subject, app.DidYouMean(p.NearSubjects(ctx, string(subject))))
	}
	var keep fact.Ref
	if keepFlag != "" {
		if keep, err = revisionFlag(ctx, p, "keep", keepFlag, subject); err != nil {
			return nil, err
		}
	}
	proposals, err := in.Propose(ctx, subject, reconcile.Request{Purpose: fact.ForRepair, Keep: keep, Finding: target.finding})
	if conflict, ok := errors.AsType[*reconcile.ConflictError](err); ok {
		return nil, fmt.Errorf("%w: say whose to keep, with --keep %s or --keep %s (compare them with: %s)", err,
			conflict.From, conflict.To, in.Site.Command("diff", []string{conflict.From.String(), conflict.To.String()}))
	}
	switch {
	case errors.Is(err, reconcile.ErrNothingToRepair):
		return nil, nil
	case errors.Is(err, reconcile.ErrGone):
		return nil, fmt.Errorf("%s no longer exists, or runs no revision", subject)
	case errors.Is(err, reconcile.ErrUnmovable):
		revision := "FAMILY:REV"
		for _, f := range open {
			if f.Subject == subject && f.Kind.Repairable() {
				revision = f.From.String()
			}
		}
		return nil, fmt.Errorf("%w: get an ACTIVE revision with \"%s\", and deploy it with the service's own tool",
			err, in.Site.Command("restore", []string{revision}))
	case err != nil:
		return nil, err
	}
	for _, proposal := range proposals {
		m, err := describeMove(ctx, p, in, proposal)
		if err != nil {
			return moves, err
		}
		for _, f := range open {
			settings := f.Kind == finding.LostSetting || f.Kind == finding.Unshipped && proposal.Finding.Kind != f.Kind
			if settings && f.Subject == subject && f.ID != m.Finding {
				m.Warnings = append(m.Warnings, fmt.Sprintf("the %s finding %s may need a repair of its own", f.Kind, f.ID))
			}
		}
		moves = append(moves, m)
	}
	return moves, nil
}

// carryAll asks once, and makes every move that it can.
func carryAll(ctx context.Context, p *app.Program, in *app.Installation, plan repairAnswer, c app.Consent) error {
	approved, err := p.Approve(ctx, c, func(out *console.Printer) {
		for _, m := range plan.Moves {
			m.print(out)
		}
		for _, refusal := range plan.Refused {
			out.Linef("Leave %s, which cannot be repaired like this", console.Bold.Of(string(refusal.Subject)))
		}
	})
	if !approved {
		return err
	}
	var errs []error
	// A copy that this command has just made is no reason to doubt the next plan.
	copies := map[string]fact.Ref{}
	for _, m := range plan.Moves {
		if ctx.Err() != nil {
			break
		}
		target := &m.proposal.Target
		if made, ok := copies[m.Source.Family]; ok && made.Number > target.Latest.Number {
			target.Latest = made
		}
		errs = append(errs, carry(ctx, p, in, m))
		if m.Copy && m.Done {
			copies[m.To.Family] = m.To
		}
	}
	return errors.Join(append(errs, ctx.Err())...)
}
