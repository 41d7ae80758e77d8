package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"revguard/internal/core/fact"
)

type pauseFlags struct {
	noteFlags
	length string
}

type pauseAnswer struct {
	Pause fact.Pause `json:"pause"`
	// Subjects are those that the pattern covers now.
	Subjects []string `json:"subjects"`
	Done     bool     `json:"done"`
}

func (p *program) pauseCommand() *cobra.Command {
	var flags pauseFlags
	cmd := &cobra.Command{
		Use:     "pause PATTERN --for DURATION",
		GroupID: groupNote,
		Short:   "Tell the guard that rollbacks are deliberate for a while",
		Long: `Tell the guard to repair nothing that the pattern matches for a while. A rollback
made meanwhile is recorded as info, and is not undone when the pause ends.
In a pattern, * matches anything. It asks only on a terminal.`,
		Example: `  revguard pause prod/api --for 30m --reason "rolling back with Terraform"
  revguard pause '*' --for 1d`,
		Args:              arguments(1, 1),
		ValidArgsFunction: completeWith(p.listSubjects),
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.length == "" {
				return misuse(cmd, errors.New("say how long, such as --for 30m"))
			}
			return p.pause(cmd.Context(), args, flags)
		},
	}
	flags.addFlags(cmd)
	cmd.Flags().StringVar(&flags.length, "for", "", "the `duration`, such as 30m, 2h or 1d")
	p.completeFlag(cmd, "for", oneOf("30m", "2h", "1d"))
	return cmd
}

func (p *program) pause(ctx context.Context, args []string, flags pauseFlags) error {
	length, err := parseDuration(flags.length)
	if err != nil {
		return fmt.Errorf("--for: %w", err)
	}
	in, patterns, err := p.openNote(ctx, args, flags.noteFlags)
	if err != nil {
		return err
	}
	by, err := in.Identity(ctx)
	if err != nil {
		return err
	}
	answer := pauseAnswer{Pause: fact.Pause{Pattern: patterns[0], By: by, Reason: flags.reason}}
	if answer.Subjects, err = p.covered(ctx, in, patterns[0]); err != nil {
		return err
	}
	pause := &answer.Pause
	approved, err := p.approve(ctx, flags.consent, func(out *printer) {
		out.linef("Pause repairs of %s for %s", bold.of(string(pause.Pattern)), flags.length)
		if isWild(pause.Pattern) && len(answer.Subjects) > 0 {
			out.linef("  which now covers %s", abridge(answer.Subjects))
		}
	})
	// It runs from the answer, however long the question stood.
	pause.From = p.env.Clock.Now()
	pause.Until = pause.From.Add(length)
	if approved {
		if err := in.Ledger.Pause(ctx, *pause); err != nil {
			return err
		}
		answer.Done = true
		p.sayf("%s", pauseLine(*pause))
	}
	return errors.Join(err, p.answer(answer))
}

// covered returns the subjects that a pattern matches. It may be meant for some
// that do not exist yet, so only a likely slip is refused.
func (p *program) covered(ctx context.Context, in *installation, pattern fact.Pattern) ([]string, error) {
	names, err := in.subjectNames(ctx)
	if err != nil {
		return nil, err
	}
	matched := slices.DeleteFunc(append([]string{}, names...), func(name string) bool { return !pattern.Match(name) })
	near := nearest(strings.ReplaceAll(string(pattern), "*", ""), names)
	switch {
	case len(matched) > 0:
		return matched, nil
	case isWild(pattern):
	case fact.Subject(pattern).Kind() == fact.KindFamily:
		return nil, p.noSubject(ctx, string(pattern))
	default:
		if found, err := in.exists(ctx, pattern); found || err != nil {
			return []string{string(pattern)}, err
		}
		if len(near) > 0 {
			return nil, p.noSubject(ctx, string(pattern))
		}
	}
	p.warnf("nothing matches %s yet%s", pattern, didYouMean(near))
	return matched, nil
}

// abridge writes the first few names of a list.
func abridge(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

func pauseLine(pause fact.Pause) string {
	return fmt.Sprintf("%s is paused until %s by %s%s", pause.Pattern, when(pause.Until), pause.By, because(pause.Reason))
}

// inForce returns the pauses that have not ended.
func inForce(control fact.Control, now time.Time) []fact.Pause {
	return slices.DeleteFunc(append([]fact.Pause{}, control.Pauses...), func(pause fact.Pause) bool { return !pause.Until.After(now) })
}
