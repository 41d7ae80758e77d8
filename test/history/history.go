// Package history makes a service's past from one line of text, for the table tests of the core.
package history

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"revguard/internal/core/blame"
	"revguard/internal/core/fact"
	"revguard/internal/core/taskdef"
)

// Start is when every history begins.
var Start = time.Date(2026, time.March, 3, 9, 0, 0, 0, time.UTC)

// Rules name the pipeline, and one tag that moves.
var Rules = blame.Rules{Pipelines: fact.Patterns{"ci", "gha"}, Trusted: fact.Patterns{"breakglass"}, MovingTags: fact.Patterns{"latest"}}

// Writers are those that a history can name.
var Writers = map[string]fact.Writer{
	"tf":       {Principal: "infra", Tool: fact.Terraform},
	"meant":    {Principal: "infra", Tool: fact.Terraform, Meant: true},
	"trusted":  {Principal: "breakglass", Tool: fact.Terraform},
	"laptop":   {Principal: "AWSReservedSSO_Admin_0123456789abcdef", Tool: fact.Terraform},
	"keys":     {Principal: "ana", Tool: fact.Terraform, User: true},
	"cfn":      {Principal: "stacks", Tool: fact.CloudFormation},
	"ci":       {Principal: "ci", Tool: fact.AWSCLI},
	"gha":      {Principal: "gha", Tool: fact.OtherTool},
	"stranger": {Principal: "oncall", Tool: fact.AWSCLI},
	"console":  {Principal: "oncall", Tool: fact.Console},
	"mfa":      {Principal: "ci", Tool: fact.AWSCLI, MFA: true},
	"guard":    {Principal: "guard", Tool: fact.Revguard},
	"?":        {},
	"?infra":   {Principal: "infra"},
	"?ci":      {Principal: "ci"},
	"?other":   {Principal: "other"},
}

// Parse reads steps with semicolons between, an hour apart. Each is a writer and either ":N", a revision
// to deploy, or a new revision: its images, one for each container, and NAME=VALUE variables for the first.
// The variable "memory" is that container's size, and "arch" the platform. An image can be written "web>a:1"
// to name its container, and "a:latest#7" to say that ECR gave it digest 7, pushed in the 7th minute.
//
// A deployment completes, unless the step says "failed", "rolling" or "unstarted". It is not made at all with
// "unsent", or only to another service with "elsewhere". "accepted" says that someone accepted it.
func Parse(text string) blame.Record {
	record := blame.Record{Found: fact.Found{Revisions: fact.Revisions{}}, Bodies: map[fact.Ref]*taskdef.Definition{}}
	now := Start
	for step := range strings.SplitSeq(text, ";") {
		now = now.Add(time.Hour)
		play(&record, strings.Fields(step), now)
	}
	return record
}

func play(record *blame.Record, words []string, now time.Time) {
	by, known := Writers[words[0]]
	if !known {
		panic("no writer is called " + words[0])
	}
	entry := fact.Deployment{
		Key: fmt.Sprint("d", len(record.Deployments)), Revision: fact.Ref{Family: "api", Number: len(record.Bodies) + 1},
		Start: now, Outcome: fact.Completed, Proven: true, Birth: len(record.Bodies) == 0, Pushes: fact.Pushes{},
	}
	if entry.ID = entry.Key; by.Tool != "" {
		entry.By = by
	}
	if by.Tool == fact.Revguard {
		entry.Purpose = fact.ForRepair
	}
	var images, variables []string
	for _, word := range words[1:] {
		switch word, digest, dated := strings.Cut(word, "#"); {
		case word == "failed", word == "rolling", word == "unstarted", word == "unsent":
			entry.Outcome, entry.Proven = fact.Outcome(word), false
		case word == "elsewhere":
			entry.Outcome, record.Elsewhere = "unsent", append(record.Elsewhere, entry.Revision)
		case word == "accepted":
			entry.Accepted = true
		case strings.Contains(word, "="):
			variables = append(variables, word)
		default:
			if word[0] == ':' {
				entry.Revision.Number, _ = strconv.Atoi(word[1:])
				word = record.Revisions[entry.Revision].Images["c0"]
			} else {
				images = append(images, word)
			}
			if minute, _ := strconv.Atoi(digest); dated {
				name := word[strings.IndexByte(word, '>')+1:]
				entry.Pushes[name] = fact.Push{Digest: "sha256:" + digest, At: Start.Add(time.Duration(minute) * time.Minute)}
			}
		}
	}
	if len(images) > 0 {
		def := define(entry.Revision.Number, images, variables)
		record.Bodies[entry.Revision] = def
		registered := fact.Revision{Ref: entry.Revision, RegisteredBy: by, RegisteredAt: now.Add(-time.Minute)}
		record.Revisions[entry.Revision] = fact.Described(def, now).Merge(registered)
	}
	if entry.Outcome != "unsent" {
		record.Deployments = append(record.Deployments, entry)
	}
}

func define(number int, images, variables []string) *taskdef.Definition {
	var containers, environment []string
	task, size := "", ""
	for _, variable := range variables {
		switch name, value, _ := strings.Cut(variable, "="); name {
		case "memory":
			size = `,"memory":` + value
		case "cpu":
			task += `"cpu":"` + value + `",`
		case "arch":
			task += `"runtimePlatform":{"cpuArchitecture":"` + value + `"},`
		default:
			environment = append(environment, fmt.Sprintf(`{"name":%q,"value":%q}`, name, value))
		}
	}
	for i, image := range images {
		name := fmt.Sprint("c", i)
		if own, rest, named := strings.Cut(image, ">"); named {
			name, image = own, rest
		}
		containers = append(containers, fmt.Sprintf(`{"name":%q,"image":%q,"environment":[%s]%s}`, name, image, strings.Join(environment, ","), size))
		environment, size = nil, ""
	}
	def, err := taskdef.Parse(fmt.Appendf(nil, `{"revision":%d,"status":"ACTIVE","family":"api","memory":"4096",%s"containerDefinitions":[%s]}`,
		number, task, strings.Join(containers, ",")))
	if err != nil {
		panic(err)
	}
	return def
}

// Spell writes a definition's images and variables as a history does.
func Spell(def *taskdef.Definition) string {
	if def == nil {
		return "nothing"
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(def.Images())) {
		words = append(words, def.Images()[name])
	}
	for _, part := range slices.SortedFunc(maps.Keys(def.Parts()), taskdef.Part.Compare) {
		value, _ := def.Show(part)
		if name, ok := strings.CutPrefix(string(part.Name), "environment["); ok {
			words = append(words, strings.TrimSuffix(name, "]")+"="+value)
		} else if part.Name == taskdef.Sizes && part.Container != "" {
			words = append(words, strings.Replace(value, " ", "=", 1))
		}
	}
	return strings.Join(words, " ")
}

// Short returns a field's name without the way to it: a variable's own name.
func Short(field taskdef.Field) string {
	if _, name, ok := strings.Cut(string(field), "environment["); ok {
		return strings.TrimSuffix(name, "]")
	}
	return string(field)
}
