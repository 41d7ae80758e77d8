package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"revguard/internal/core/finding"
	"revguard/internal/stack/lambda/notifier"
)

// health is the result of one of doctor's checks.
type health string

const (
	healthy    health = "ok"
	suspicious health = "warning"
	unhealthy  health = "problem"
	// unchecked counts against the stack: nobody can vouch for it.
	unchecked health = "unknown"
)

var healthStyles = map[health]style{healthy: green, suspicious: yellow, unhealthy: red, unchecked: red}

type diagnosis struct {
	Name   string `json:"name"`
	Status health `json:"status"`
	Detail string `json:"detail"`
}

func (h health) because(format string, args ...any) diagnosis {
	return diagnosis{Status: h, Detail: fmt.Sprintf(format, args...)}
}

func (d diagnosis) bad() bool { return d.Status == unhealthy || d.Status == unchecked }

type doctorAnswer struct {
	Healthy bool        `json:"healthy"`
	Checks  []diagnosis `json:"checks"`
}

const (
	// overdue is three sweeps: by then a sweep has run, and sent what was left unsent.
	overdue = 45 * time.Minute
	// longQuiet is how long an account may go without a deploy before that is worth a word.
	longQuiet = 7 * day
)

func (p *program) doctorCommand() *cobra.Command {
	var sendTest bool
	var severity string
	cmd := &cobra.Command{
		Use:     "doctor",
		GroupID: groupLook,
		Short:   "Check that the guard can hear, sweep and alert",
		Long: `Check that events reach the stack, that its functions keep up, that alerts reach
someone, and that it could repair the services in Repair. This only looks: to see
it all work, run "revguard drill".

Exit status: 1 if there is a problem, or a check could not be made.`,
		Example:           "  revguard doctor\n  revguard doctor --send-test\n  revguard doctor --send-test --severity critical   # pages whoever is on call",
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			test, err := finding.ParseSeverity(severity)
			switch {
			case err != nil:
				return fmt.Errorf("--severity: %w", err)
			case !sendTest && cmd.Flags().Changed("severity"):
				return misuse(cmd, errors.New("--severity is that of the test message: add --send-test"))
			}
			return p.doctor(cmd.Context(), sendTest, test)
		},
	}
	cmd.Flags().BoolVar(&sendTest, "send-test", false, "send a test message to each sink, with your credentials")
	cmd.Flags().StringVar(&severity, "severity", string(finding.Info), "the test message's `level`: info, warning, or critical to reach a pager")
	p.completeFlag(cmd, "severity", oneOf(finding.Severities...))
	return cmd
}

// healthCheck looks at one thing. Only what it has seen may make it healthy.
type healthCheck struct {
	name string
	run  func(context.Context) (diagnosis, error)
}

func (p *program) healthChecks(in *installation) []healthCheck {
	return []healthCheck{
		{"stack", in.checkStack}, {"trail", in.checkTrail}, {"rules", in.checkRules}, {"last event", in.checkHeard},
		{"last sweep", in.checkSweep}, {"dead letters", in.checkDeadLetters}, {"alerts", in.checkOutbox},
		{"subscribers", in.checkSubscribers}, {"queues", in.checkQueues}, {"verdicts", in.checkVerdicts}, {"repair", p.checkRepair},
		{"pipelines", in.checkPipelines}, {"call history", in.checkLookUps}, {"registries", p.checkRegistries}, {"drill", in.checkDrill},
	}
}

func (p *program) diagnose(ctx context.Context, checks []healthCheck) []diagnosis {
	bar := p.progress("Checking", len(checks))
	defer bar.done()
	var found []diagnosis
	for _, check := range checks {
		d, err := check.run(ctx)
		if err != nil {
			d = unchecked.because("%s", p.word(err))
		}
		d.Name = check.name
		found = append(found, d)
		bar.add(1)
	}
	return found
}

func (p *program) doctor(ctx context.Context, sendTest bool, severity finding.Severity) error {
	in, err := p.stack(ctx)
	if err != nil {
		return err
	}
	answer := doctorAnswer{Checks: p.diagnose(ctx, p.healthChecks(in))}
	if sendTest {
		for _, result := range notifier.SendTest(ctx, in.config, in.deps, severity) {
			d := healthy.because("it took a test message of severity %s", severity)
			if result.Err != nil {
				d = unhealthy.because("%s", p.word(result.Err))
			}
			d.Name = result.Sink
			answer.Checks = append(answer.Checks, d)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}

	answer.Healthy = !slices.ContainsFunc(answer.Checks, diagnosis.bad)
	if !p.json {
		var rows []row
		for _, d := range answer.Checks {
			rows = append(rows, row{cells: []cell{healthStyles[d.Status].of(string(d.Status)), bold.of(d.Name), uncoloured.of(d.Detail)}})
		}
		p.out.table(nil, rows)
	}
	if err := p.answer(answer); err != nil || answer.Healthy {
		return err
	}
	return errNegative
}
