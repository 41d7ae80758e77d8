// Package blame keeps, for one service, who set each image and field, what each
// writer last said, and which releases were good. It is a fold over the service's
// registrations and deployments. The ledger stores a Checkpoint where its archive
// ends, and the deployments since are replayed over that, so a late event still corrects it.
package blame

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"revguard/internal/core/fact"
	"revguard/internal/core/settings"
	"revguard/internal/core/taskdef"
)

// Checkpoint is what blame remembers. It holds no setting's value.
type Checkpoint struct {
	// Floor is where its memory of images ends. The revisions below stand in for deployments.
	Floor fact.Ref `json:"floor,omitzero"`
	// Born says that the record reaches back to the service's creation.
	Born bool `json:"born,omitempty"`
	// Heard has, by family, the highest revision whose registration has been taken in.
	Heard map[string]int `json:"heard,omitempty"`
	// Roles says as what each principal has written here.
	Roles map[string]Role `json:"roles,omitempty"`
	// Runs are the latest deployments, oldest first.
	Runs      []Run       `json:"runs,omitempty"`
	BackedOut []BackedOut `json:"backedOut,omitempty"`
	// Code has the last few words of infrastructure code, oldest first, and CodeFamily is where it last deployed from.
	Code       []Word `json:"code,omitempty"`
	CodeFamily string `json:"codeFamily,omitempty"`
	// Pipeline and Person are the last definitions that such writers deployed.
	Pipeline  fact.Ref `json:"pipeline,omitzero"`
	Person    fact.Ref `json:"person,omitzero"`
	Values    setters  `json:"values,omitempty"`
	Unshipped []Edit   `json:"unshipped,omitempty"`
	// Released has the fields that each of the pipeline's latest releases changed.
	Released [][]taskdef.Part `json:"released,omitempty"`
}

// Record is what has happened since a checkpoint.
type Record struct {
	Deployments []fact.Deployment
	// Revisions has those of the deployments, and whatever a Search has found.
	fact.Found
	// Bodies has what Wanted asks for. Without one, its fields are not known.
	Bodies map[fact.Ref]*taskdef.Definition
}

// Blame is a checkpoint with a record folded in.
type Blame struct {
	Checkpoint
	Rules
	// Moves has one for each of the record's deployments.
	Moves []Move

	record Record
	// unheard are the registrations that are yet to be taken in, and registered all that are known. Both are oldest first.
	unheard, registered []fact.Revision
	deployers           map[fact.Ref]fact.Writer
	bodies              map[taskdef.Fingerprint]*taskdef.Definition
	// doubtful is a revision since the code's last word that may or may not be the code's.
	doubtful fact.Ref
}

// Fold returns the blame after a record. It leaves its arguments as they are.
func Fold(from Checkpoint, rules Rules, record Record) *Blame {
	b := begin(from, rules, record)
	b.replay(record.Deployments)
	b.hear(func(fact.Revision) bool { return true })
	b.withdraw(time.Time{})
	return b
}

// Of returns the blame that some evidence gives by itself. With no bodies, it knows images and releases and no fields.
func Of(e fact.Evidence, s settings.Settings) *Blame {
	return Fold(Checkpoint{}, RulesOf(s),
		Record{Deployments: slices.Concat(e.Past, e.Timeline()), Found: fact.Found{Revisions: e.Revisions}})
}

// Advance returns the checkpoint after the first n of a record's deployments. Its size is bounded.
func Advance(from Checkpoint, rules Rules, record Record, n int) Checkpoint {
	b := begin(from, rules, record)
	b.replay(record.Deployments[:n])
	b.forgetRuns()
	b.forgetValues()
	if len(b.Roles) > principalsKept {
		maps.DeleteFunc(b.Roles, func(_ string, role Role) bool { return role == Person })
	}
	return b.Checkpoint
}

// These bound a checkpoint.
const (
	runsKept, backedOutKept, wordsKept = 16, 24, 4
	valuesKept, editsKept              = 40, 200
	principalsKept                     = 50
	// registrationsRead is how many of the latest registrations that were never deployed a fold looks into.
	registrationsRead = 20
	// earlierRead is how far below its first deployment a service's family is searched.
	earlierRead = 60
)

func begin(from Checkpoint, rules Rules, record Record) *Blame {
	b := &Blame{Checkpoint: from, Rules: rules, record: record, bodies: map[taskdef.Fingerprint]*taskdef.Definition{}}
	b.Runs, b.BackedOut, b.Code, b.Unshipped = slices.Clone(b.Runs), slices.Clone(b.BackedOut),
		slices.Clone(b.Code), slices.Clone(b.Unshipped)
	b.Heard, b.Roles, b.Values = copyOf(b.Heard), copyOf(b.Roles), copyOf(b.Values)
	if b.Floor.IsZero() && len(record.Deployments) > 0 {
		b.Floor, b.Born = record.Deployments[0].Revision, record.Deployments[0].Birth
	}
	for ref, def := range record.Bodies {
		if def != nil {
			b.bodies[record.Revisions[ref].SettingsHash] = def
		}
	}
	b.registered = slices.SortedFunc(maps.Values(record.Revisions), func(x, y fact.Revision) int {
		return cmp.Or(x.RegisteredAt.Compare(y.RegisteredAt), x.Ref.Compare(y.Ref))
	})
	b.learnWriters()
	b.queueRegistrations()
	return b
}

func copyOf[M ~map[K]V, K comparable, V any](m M) M {
	copied := make(M, len(m))
	maps.Copy(copied, m)
	return copied
}

// queueRegistrations chooses those that may say something of their own: the code's and people's. A pipeline speaks by deploying.
// Of those that were never deployed here it takes the latest few and, before each deployed one, the last and the code's last word.
func (b *Blame) queueRegistrations() {
	undeployed, hasLast, hasWord := 0, false, false
	for _, revision := range slices.Backward(b.registered) {
		ref, by, word := revision.Ref, b.registrant(revision.Ref), b.isWord(revision)
		_, deployed := b.deployers[ref]
		news := ref.Number > b.Heard[ref.Family] || len(b.Code) == 0 && word
		mayBeEither := b.Roles[by.By.Principal] == shared || by.By.Human() || by.By.Known() && !deployed
		speaks := news && revision.ContentKnown() && (by.Role == Code || by.Role == Person || by.Role == Unknown && mayBeEither)
		if speaks && (deployed || undeployed < registrationsRead || !hasLast || word && !hasWord) {
			b.unheard = append(b.unheard, revision)
		}
		if deployed {
			hasLast, hasWord = false, false
		} else if speaks {
			undeployed, hasLast, hasWord = undeployed+1, true, hasWord || word
		}
	}
	slices.Reverse(b.unheard)
}

// isWord reports whether the code registered a revision, and did not give it only to other services.
func (b *Blame) isWord(r fact.Revision) bool {
	_, deployed := b.deployers[r.Ref]
	return b.registrant(r.Ref).Role == Code && (deployed || !slices.Contains(b.record.Elsewhere, r.Ref))
}

func (b *Blame) replay(deployments []fact.Deployment) {
	for _, entry := range deployments {
		// Within a second, only the numbers can say what came first.
		b.hear(func(r fact.Revision) bool {
			return r.Ref.Below(entry.Revision.Step(1)) || r.RegisteredAt.Before(entry.Start.Truncate(time.Second))
		}, entry.Revision.Family)
		b.withdraw(entry.Start)
		b.Moves = append(b.Moves, b.deploy(entry))
		b.Heard[entry.Revision.Family] = max(b.Heard[entry.Revision.Family], entry.Revision.Number)
	}
}

// hear takes in the registrations that are due, if they are in a family that the service uses.
func (b *Blame) hear(due func(fact.Revision) bool, families ...string) {
	b.unheard = slices.DeleteFunc(b.unheard, func(r fact.Revision) bool {
		if !due(r) {
			return false
		}
		if family := r.Ref.Family; family == b.CodeFamily || family == b.Live().Revision.Family || slices.Contains(families, family) {
			b.Heard[family] = max(b.Heard[family], r.Ref.Number)
			by := b.registrant(r.Ref)
			if b.isWord(r) {
				b.withdraw(r.RegisteredAt.Add(time.Second))
				b.say(r.Ref, by)
			} else if b.claim(r.Ref, by, false); by.Role == Unknown {
				b.doubtful = r.Ref
			}
		}
		return true
	})
}

// Refs returns the revisions whose definitions the checkpoint speaks of.
func (c Checkpoint) Refs() []fact.Ref {
	refs := []fact.Ref{c.Live().Revision, c.Pipeline, c.Person}
	for _, word := range c.Code {
		refs = append(refs, word.Revision)
	}
	return slices.DeleteFunc(refs, fact.Ref.IsZero)
}

// Search returns what to look for, so that a record has the revisions that a fold needs.
func Search(from Checkpoint, rules Rules, record Record) fact.Search {
	b := begin(from, rules, record)
	var search fact.Search
	want := func(first fact.Ref) {
		above := fact.Ref{Family: first.Family, Number: cmp.Or(b.Heard[first.Family], max(0, first.Number-earlierRead))}
		if first.Family != "" && !slices.ContainsFunc(search.Above, func(ref fact.Ref) bool { return ref.Family == first.Family }) {
			search.Above = append(search.Above, above)
		}
	}
	want(b.Floor)
	want(fact.Ref{Family: b.CodeFamily})
	byCode, images := false, map[fact.ContainerImage]bool{}
	for _, entry := range record.Deployments {
		want(entry.Revision)
		search.Deployed, byCode = append(search.Deployed, entry.Revision), byCode || entry.By.Tool.Infrastructure()
		for container, name := range record.Revisions[entry.Revision].Images {
			images[fact.ContainerImage{Container: container, Name: name}] = true
		}
	}
	for _, principal := range slices.Sorted(maps.Keys(b.Roles)) {
		if b.Roles[principal] == Code {
			search.Code = append(search.Code, principal)
		}
	}
	if len(search.Above) == 0 || search.Above[0].Bare() {
		return search // It has the whole family.
	}
	search.Images = slices.SortedFunc(maps.Keys(images), func(x, y fact.ContainerImage) int {
		return cmp.Or(cmp.Compare(x.Container, y.Container), cmp.Compare(x.Name, y.Name))
	})
	if len(b.Code) == 0 && !b.Born && (byCode || slices.ContainsFunc(b.unheard, b.isWord)) {
		search.Below = search.Above[0].Step(1)
	}
	return search
}

// Wanted returns the revisions whose bodies a fold needs: one for each of the settings in play.
func Wanted(from Checkpoint, rules Rules, record Record) (wanted []fact.Ref) {
	refs := from.Refs()
	for _, revision := range begin(from, rules, record).unheard {
		refs = append(refs, revision.Ref)
	}
	for _, entry := range record.Deployments {
		refs = append(refs, entry.Revision)
	}
	seen := map[taskdef.Fingerprint]bool{"": true}
	for _, ref := range slices.Backward(refs) {
		def, asked := record.Bodies[ref]
		if settings := record.Revisions[ref].SettingsHash; !seen[settings] {
			wanted, seen[settings] = append(wanted, ref), def != nil || !asked
		}
	}
	return wanted
}
