package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"revguard/internal/core/fact"
	"revguard/internal/core/finding"
	"revguard/internal/core/judge"
)

type repairFlags struct {
	consent
	incidentFlags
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

func (p *program) repairCommand() *cobra.Command {
	var flags repairFlags
	cmd := &cobra.Command{
		Use:     "repair SUBJECT... | --incident ID",
		GroupID: groupChange,
		Short:   "Make the repair that an open finding calls for",
		Long: `Make the repair that an open finding calls for, with your own credentials and
whatever held the guard back. A subject is CLUSTER/SERVICE, rule:NAME or
schedule:GROUP/NAME, in which * matches anything. One that cannot be repaired
does not stop the others.`,
		Example: `  revguard repair prod/api
  revguard repair prod/api --keep api:42    # both revisions changed one field
  revguard repair 'rule:*' 'schedule:*' --dry-run
  revguard repair --incident inc-20260302-093000-4f2a9c`,
		Args:              flags.subjectsUnlessGiven,
		ValidArgsFunction: completeWith(p.listSubjects),
		RunE:              func(cmd *cobra.Command, args []string) error { return p.repair(cmd.Context(), args, flags) },
	}
	flags.addFlags(cmd)
	cmd.Flags().StringVar(&flags.keep, "keep", "", "the `revision` whose side to keep for the fields in conflict")
	cmd.Flags().StringVar(&flags.finding, "finding", "", "the `id` of the finding to repair, if the subject has several")
	flags.addIncidentFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("finding", "incident")
	cmd.MarkFlagsMutuallyExclusive("finding", "team")
	p.completeFlag(cmd, "keep", completeWith(p.listRevisions))
	return cmd
}

func (p *program) repair(ctx context.Context, args []string, flags repairFlags) error {
	patterns, err := parsePatterns(args)
	if err != nil {
		return err
	}
	in, err := p.stack(ctx)
	if err != nil {
		return err
	}
	if err := p.mustExist(ctx, in, patterns); err != nil {
		return err
	}
	open, err := flags.open(ctx, in, patterns)
	if err != nil {
		return err
	}

	answer := repairAnswer{Moves: []*move{}, Refused: []repairRefusal{}}
	var errs []error
	targets := flags.targets(patterns, open)
	bar := p.progress("Planning", len(targets))
	for _, target := range targets {
		moves, err := p.planRepair(ctx, in, target, flags.keep, open)
		if err != nil {
			errs = append(errs, err)
			answer.Refused = append(answer.Refused, repairRefusal{target.subject, p.word(err)})
		}
		answer.Moves = append(answer.Moves, moves...)
		bar.add(1)
	}
	bar.done()

	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(answer.Moves) > 0:
		errs = append(errs, p.carryAll(ctx, in, answer, flags.consent))
	case len(errs) == 0:
		p.sayf("Nothing to repair: no open finding calls for it.")
		for _, f := range open {
			if !f.Kind.Repairable() {
				p.sayf("For the %s finding on %s, run: %s", f.Kind, f.Subject, f.Next)
			}
		}
	}
	return errors.Join(append(errs, p.answer(answer))...)
}

// repairTarget is a subject to plan for, and the finding to repair if that is chosen.
type repairTarget struct {
	subject fact.Subject
	finding string
}

// targets returns what to plan for. A subject that is named outright is looked at
// even if the ledger has yet to hear of its trouble. With --incident or --team, a
// subject's other findings are left alone.
func (flags repairFlags) targets(patterns fact.Patterns, open []finding.Finding) (targets []repairTarget) {
	for _, pattern := range patterns {
		if !isWild(pattern) && !flags.given() {
			targets = append(targets, repairTarget{fact.Subject(pattern), flags.finding})
		}
	}
	for _, f := range slices.Backward(open) {
		switch {
		case !f.Kind.Repairable():
		case flags.given():
			targets = append(targets, repairTarget{f.Subject, f.ID})
		default:
			targets = append(targets, repairTarget{f.Subject, flags.finding})
		}
	}
	slices.SortStableFunc(targets, func(a, b repairTarget) int { return cmp.Compare(a.subject, b.subject) })
	// A service moves once, for its latest finding. A rule can have a finding for each of its targets.
	return slices.CompactFunc(targets, func(a, b repairTarget) bool { return a == b || a.subject == b.subject && !a.subject.IsJob() })
}

func (p *program) planRepair(ctx context.Context, in *installation, target repairTarget, keepFlag string, open []finding.Finding) (moves []*move, err error) {
	subject := target.subject
	if subject.Kind() == fact.KindFamily {
		return nil, fmt.Errorf("%s is a family: want CLUSTER/SERVICE, rule:NAME or schedule:GROUP/NAME%s", subject, didYouMean(p.nearSubjects(ctx, string(subject))))
	}
	var keep fact.Ref
	if keepFlag != "" {
		if keep, err = p.revisionFlag(ctx, "keep", keepFlag, subject); err != nil {
			return nil, err
		}
	}
	proposals, err := in.Propose(ctx, subject, judge.Request{Purpose: fact.ForRepair, Keep: keep, Finding: target.finding})
	if conflict, ok := errors.AsType[*judge.ConflictError](err); ok {
		return nil, fmt.Errorf("%w: say whose to keep, with --keep %s or --keep %s (compare them with: %s)", err,
			conflict.From, conflict.To, in.Site.Command("diff", []string{conflict.From.String(), conflict.To.String()}))
	}
	switch {
	case errors.Is(err, judge.ErrNothingToRepair):
		return nil, nil
	case errors.Is(err, judge.ErrGone):
		return nil, fmt.Errorf("%s no longer exists, or runs no revision", subject)
	case errors.Is(err, judge.ErrUnmovable):
		revision := "FAMILY:REV"
		for _, f := range open {
			if f.Subject == subject && f.Kind.Repairable() {
				revision = f.From.String()
			}
		}
		return nil, fmt.Errorf("%w: get an ACTIVE revision with \"%s\", and deploy it with the service's own tool", err, in.Site.Command("restore", []string{revision}))
	case err != nil:
		return nil, err
	}
	for _, proposal := range proposals {
		m, err := p.describeMove(ctx, in, proposal)
		if err != nil {
			return moves, err
		}
		moves = append(moves, m)
	}
	return moves, nil
}

// carryAll asks once, and makes every move that it can.
func (p *program) carryAll(ctx context.Context, in *installation, plan repairAnswer, c consent) error {
	approved, err := p.approve(ctx, c, func(out *printer) {
		for _, m := range plan.Moves {
			m.print(out)
		}
		for _, refusal := range plan.Refused {
			out.linef("Leave %s, which cannot be repaired like this", bold.of(string(refusal.Subject)))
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
		errs = append(errs, p.carry(ctx, in, m))
		if m.Copy && m.Done {
			copies[m.To.Family] = m.To
		}
	}
	return errors.Join(append(errs, ctx.Err())...)
}
