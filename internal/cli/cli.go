// Package cli is the revguard command: one file for each of its commands, and a
// few for what they share. It words, asks and prints; verdicts and repairs are
// the guard's.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"revguard/internal/clock"
	"revguard/internal/core/finding"
)

// Env is all that a command may touch, but for the files that it is told to read.
// A stream is a terminal if its descriptor is, or if it has a method
// IsTerminal() bool that says so.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Clock          clock.Clock
	Getenv         func(string) string
	// AWS loads the SDK's configuration. An empty profile or region is the default one.
	AWS  func(ctx context.Context, profile, region string) (aws.Config, error)
	HTTP *http.Client
}

// The exit statuses.
const (
	statusFine     = 0
	statusNegative = 1
	statusError    = 2
)

// errNegative ends a command that has already printed an answer, which was no.
var errNegative = errors.New("the answer is no")

// program is one run of one command.
type program struct {
	env Env
	// out takes the answer, and log takes questions, warnings and errors.
	out, log  *printer
	simulator Simulator
	// completing says that a shell asks how the command line could go on.
	completing bool

	// The global flags.
	stackName, profile, region, account string
	json, noColor                       bool
	// profiles and regions have all that were given.
	profiles, regions []string

	// connected and installed are kept by connect and stack.
	connected *aws.Config
	installed *installation
}

// The groups of commands in the help.
const (
	groupLook   = "look"
	groupChange = "change"
	groupNote   = "note"
)

func (p *program) commands() []*cobra.Command {
	return []*cobra.Command{
		p.statusCommand(),
		p.historyCommand(),
		p.findingsCommand(),
		p.reportCommand(),
		p.showCommand(),
		p.diffCommand(),
		p.doctorCommand(),
		p.drillCommand(),
		p.repairCommand(),
		p.rollbackCommand(),
		p.restoreCommand(),
		p.pruneCommand(),
		p.acceptCommand(),
		p.pauseCommand(),
		p.resumeCommand(),
		p.forgetCommand(),
		p.checkCommand(),
		p.scanCommand(),
		p.cureCommand(),
		p.simulateCommand(),
		p.versionCommand(),
		p.completionCommand(),
	}
}

// Run runs the command in args, which lack the program's name, and returns its
// exit status: 0 if all is well, 1 for a negative answer and 2 for an error.
func Run(ctx context.Context, env Env, args []string) int { return RunWith(ctx, env, nil, args) }

// RunWith is Run with a simulator, which the simulate command needs.
func RunWith(ctx context.Context, env Env, simulator Simulator, args []string) int {
	p := &program{env: env, simulator: simulator, completing: len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd)}
	p.out, p.log = p.newPrinter(env.Stdout), p.newPrinter(env.Stderr)
	root := p.root()
	root.SetArgs(append([]string{}, args...)) // For nil, cobra would read the process's own.
	err := root.ExecuteContext(ctx)
	if p.out.err != nil && (err == nil || errors.Is(err, errNegative)) {
		err = fmt.Errorf("write the output: %w", p.out.err)
	}
	switch {
	case err == nil:
		return statusFine
	case len(failures(err)) == 0:
		return statusNegative
	default:
		p.complain(err)
		return statusError
	}
}

var accountID = regexp.MustCompile(`^\d{12}$`)

func (p *program) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "revguard",
		Short: "Keep every ECS task definition revision, see what changed, and put a service back",
		Long: `revguard keeps every ECS task definition revision, says what really changed and
who did it, and puts a service back when an apply has rolled it back.

Exit status: 0 if all is well, 1 for a negative answer, 2 for an error.`,
		Example: `  revguard simulate              # see it work, without an AWS account
  revguard status
  revguard history prod/api
  revguard repair prod/api`,
		SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return misuse(cmd, fmt.Errorf("%q is not a command%s", args[0], didYouMean(cmd.SuggestionsFor(args[0]))))
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case cmd.Flags().Changed("account") && !accountID.MatchString(p.account):
				return fmt.Errorf("--account %q is not an account id: want 12 digits", p.account)
			case p.stackName == "":
				return errors.New("--stack is empty: want the name of revguard's CloudFormation stack")
			}
			return nil
		},
	}
	root.SetIn(p.env.Stdin)
	root.SetOut(p.out)
	root.SetErr(p.log)
	root.SetFlagErrorFunc(misuse)
	root.Version = readBuild().Version

	flags := root.PersistentFlags()
	flags.StringVar(&p.stackName, "stack", finding.DefaultStack, "`name` of revguard's CloudFormation stack")
	flags.Func("profile", "`name` of the AWS profile", noteEach(&p.profile, &p.profiles))
	flags.Func("region", "`name` of the AWS region", noteEach(&p.region, &p.regions))
	flags.StringVar(&p.account, "account", "", "refuse to run unless the credentials are for the account with this `id`")
	flags.BoolVar(&p.json, "json", false, "print JSON")
	flags.BoolVar(&p.noColor, "no-color", false, "print no colour, as with NO_COLOR")

	root.AddGroup(
		&cobra.Group{ID: groupLook, Title: "Look:"},
		&cobra.Group{ID: groupChange, Title: "Change what runs:"},
		&cobra.Group{ID: groupNote, Title: "Change revguard's notes:"},
	)
	root.AddCommand(p.commands()...)
	return root
}

// misuse adds to an error in a command line where to read more.
func misuse(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w (see %q)", err, cmd.CommandPath()+" --help")
}

// arguments accepts from least to most arguments. A negative most is no limit.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return misuse(cmd, fmt.Errorf("an argument is missing: want revguard %s", cmd.Use))
		case most >= 0 && len(args) > most:
			return misuse(cmd, fmt.Errorf("%q is an argument too many: want revguard %s", args[most], cmd.Use))
		}
		return nil
	}
}
