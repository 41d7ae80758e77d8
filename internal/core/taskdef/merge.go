package taskdef

import (
	"slices"
	"strings"
)

// A Side is one of the two revisions of a merge.
type Side int

// The sides.
const (
	Neither Side = iota
	LiveSide
	OtherSide
)

// A Merge brings into Live what Other changed since Base, field by field.
// Images stay as they are in Live.
type Merge struct {
	Base, Live, Other *Definition
	// Layout names the fields.
	Layout Layout
	// Only limits the fields that are brought in, unless it is nil. Those in Contested are in conflict wherever they differ.
	Only, Contested []Field
	// Prefer is the side that wins a conflict.
	Prefer Side
}

// Merged is the result of a Merge.
type Merged struct {
	// Definition is nil if there are conflicts and no side was preferred.
	Definition *Definition
	// Taken are the fields that came from the other side.
	Taken []Field
	// Conflicts are the fields that both sides changed, differently or in ways that do not go together.
	Conflicts []Field
	// Problem says why ECS would refuse the merge, if it would. Then the
	// preferred side also wins the fields that do not fit.
	Problem string
}

// Result makes the merge.
func (m Merge) Result() Merged {
	base, live, other := m.Layout.Values(m.Base), m.Layout.Values(m.Live), m.Layout.Values(m.Other)
	var result Merged
	var ours []Field
	for _, f := range live.Differing(other) {
		switch {
		case slices.Contains(m.Contested, f):
			result.Conflicts = append(result.Conflicts, f)
		case m.Only != nil && !slices.Contains(m.Only, f), other[f] == base[f]:
			ours = append(ours, f)
		case live[f] == base[f]:
			result.Taken = append(result.Taken, f)
		default:
			result.Conflicts = append(result.Conflicts, f)
		}
	}
	changed := slices.Concat(ours, result.Taken)
	for _, f := range changed {
		if slices.ContainsFunc(ours, f.decides) && slices.ContainsFunc(result.Taken, f.decides) {
			result.Conflicts = append(result.Conflicts, slices.DeleteFunc(slices.Clone(changed), func(other Field) bool {
				return !f.decides(other)
			})...)
		}
	}
	result.Conflicts = slices.Compact(slices.Sorted(slices.Values(result.Conflicts)))
	if len(result.Conflicts) > 0 && m.Prefer == Neither {
		return result
	}
	result.Taken = slices.DeleteFunc(result.Taken, func(f Field) bool { return slices.Contains(result.Conflicts, f) })
	if m.Prefer == OtherSide {
		result.Taken = append(result.Taken, result.Conflicts...)
	}
	result.Definition = m.Layout.Take(m.Live, m.Other, result.Taken)
	if result.Problem = newProblem(result.Definition, m.Live, m.Other); result.Problem != "" {
		result.Definition = m.fitting(live.Differing(other), result.Taken)
	}
	return result
}

// fitting starts from the preferred side, and gives way to the other in each field
// that the merge would, as long as the whole still fits.
func (m Merge) fitting(differing, wanted []Field) *Definition {
	if m.Prefer == Neither {
		return nil
	}
	taken := map[Side][]Field{OtherSide: differing}[m.Prefer]
	for _, f := range differing {
		try := slices.DeleteFunc(slices.Clone(taken), func(other Field) bool { return other == f })
		if slices.Contains(wanted, f) {
			try = append(try, f)
		}
		if len(try) != len(taken) && newProblem(m.Layout.Take(m.Live, m.Other, try), m.Live, m.Other) == "" {
			taken = try
		}
	}
	return m.Layout.Take(m.Live, m.Other, taken)
}

// Take returns into with some fields as they are in from. Where that is the
// content of either, it is that very document.
func (l Layout) Take(into, from *Definition, fields []Field) *Definition {
	if len(fields) == 0 {
		return into
	}
	pieces := slices.Concat(
		slices.DeleteFunc(l.pieces(into), func(p piece) bool { return slices.Contains(fields, p.field) }),
		slices.DeleteFunc(l.pieces(from), func(p piece) bool { return !slices.Contains(fields, p.field) }),
	)
	var order []string
	names := l.names(into)
	for _, container := range containersRule.in(into.body).entries() {
		order = append(order, names[container.find("name").scalar()])
	}
	merged, err := assemble(pieces, order)
	if err != nil {
		panic("taskdef: the pieces of two definitions do not make one: " + err.Error())
	}
	if merged.Fingerprint() == from.Fingerprint() {
		return from
	}
	return merged
}

// ties are the groups of fields that ECS validates together, each under the field
// that decides what the others may be. If one side changed that field, and the
// other side any of its group, they are in conflict.
var ties = map[string][]string{
	"networkMode": {
		"portMappings", "links", "hostname", "extraHosts", "dnsServers", "dnsSearchDomains", "disableNetworking",
		"systemControls", "proxyConfiguration", "requiresCompatibilities",
	},
	"requiresCompatibilities": {
		"networkMode", "privileged", "linuxParameters", "placementConstraints", "ipcMode", "pidMode",
		"volumes", "dockerSecurityOptions", "resourceRequirements", "ephemeralStorage", string(Sizes),
	},
	"logConfiguration.logDriver":       {"logConfiguration"},
	"firelensConfiguration.type":       {"firelensConfiguration"},
	"restartPolicy.enabled":            {"restartPolicy"},
	"proxyConfiguration.containerName": {"proxyConfiguration"},
}

// split returns the container that a field is in, if any, and the rest of its name.
func (f Field) split() (container, rest string) {
	if head, tail, ok := strings.Cut(string(f), "]."); ok && strings.HasPrefix(head, "containers[") {
		return head, tail
	}
	return "", string(f)
}

// In reports whether a field is one of a container's.
func (f Field) In(container string) bool {
	return strings.HasPrefix(string(f), "containers["+label(container)+"].")
}

// decides reports whether f is other, or decides what it may be.
func (f Field) decides(other Field) bool {
	container, name := f.split()
	otherContainer, otherName := other.split()
	member := func(prefix string) bool { return strings.HasPrefix(otherName, prefix) }
	return ties[name] != nil && (container == "" || container == otherContainer) &&
		(name == otherName || slices.ContainsFunc(ties[name], member))
}
