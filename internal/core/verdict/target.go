package verdict

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"revguard/internal/core/blame"
	"revguard/internal/core/finding"
	"revguard/internal/core/taskdef"
)

// Target is the content that a repair aims for.
type Target struct {
	// Content is nil if it cannot be made, or not until a person chooses a side.
	Content *taskdef.Definition
	// Conflict says why a person must choose, or is "".
	Conflict string
	// Retagged are the images that it brings back whose tags have moved since they ran.
	Retagged []string
}

// Restore puts back into the live revision what a move lost.
type Restore struct {
	// From has what was lost, To is what the move deployed, and Live what runs now.
	From, To, Live *taskdef.Definition
	// Named is the one of From and To after whose containers Plan names its fields.
	Named *taskdef.Definition
	Plan  finding.Plan
	// Images are what goes into Live's containers.
	Images map[string]string
	// Ports are what the service needs of any revision.
	Ports []taskdef.Port
	// Prefer is the side that wins a conflict.
	Prefer taskdef.Side
}

// LostImages returns the images to put into the live revision's containers: the baseline's wherever
// a wrong one still runs, and in any new container that has it. With no wrong ones, all of the move's are.
func LostImages(same func(a, b string) bool, wrong, from, to, live map[string]string) map[string]string {
	before, now, kept := taskdef.MatchContainers(to, from), taskdef.MatchContainers(to, live), taskdef.MatchContainers(live, from)
	images := map[string]string{}
	for _, container := range slices.Sorted(maps.Keys(to)) {
		if before[container] == "" || len(wrong) > 0 && wrong[container] == "" {
			continue
		}
		for name, image := range live {
			if (name == now[container] || kept[name] == "" && len(wrong) > 0) && same(image, to[container]) {
				images[name] = from[before[container]]
			}
		}
	}
	return images
}

// Target makes the content.
func (r Restore) Target() Target {
	live, layout := r.Live.WithImages(r.Images), taskdef.NewLayout(r.Named, r.From, r.To, r.Live)
	merge := taskdef.Merge{
		Base: r.To, Live: live, Other: r.From, Layout: layout, Prefer: r.Prefer,
		Only: append([]taskdef.Field{}, r.Plan.Fields...), Contested: slices.Concat(r.Plan.Contested, r.misplaced(live)),
	}
	merged := merge.Result()
	// An image was built for a platform, so that conflicts with the other side's image.
	if merged.Definition != nil && (unbuilt(merged.Definition, r.From, r.Live) || unbuilt(merged.Definition, r.Live, r.From)) {
		merge.Contested = slices.Concat(merge.Contested, taskdef.PlatformFields)
		merged = merge.Result()
	}
	target := Target{Content: merged.Definition}
	if fields := merged.Conflicts; len(fields) > 0 {
		const most = 5
		var shown []string
		for _, f := range fields[:min(most, len(fields))] {
			shown = append(shown, string(f))
		}
		if target.Conflict = "the two sides differ on " + list(shown, ", "); len(fields) > most {
			target.Conflict += " and more"
		}
	} else if merged.Problem != "" {
		target.Conflict = "merged, " + merged.Problem
	}
	if target.Content != nil && slices.ContainsFunc(r.Ports, func(p taskdef.Port) bool { return r.Live.Has(p) && !target.Content.Has(p) }) {
		target.Conflict = cmp.Or(target.Conflict, "merged, it lacks a container or port that the service sends traffic to")
	}
	return target
}

// misplaced returns the lost fields of each container that has given way to one with another name and another repository.
// Only that they are the last on each side pairs those two, so the settings of one may be wrong for the other.
func (r Restore) misplaced(live *taskdef.Definition) (fields []taskdef.Field) {
	from, now := taskdef.MatchContainers(r.Named.Images(), r.From.Images()), taskdef.MatchContainers(r.Named.Images(), live.Images())
	for container, was := range from {
		is := now[container]
		had, has := taskdef.ParseImage(r.From.Images()[was]), taskdef.ParseImage(live.Images()[is])
		if is != "" && is != was && has.Repository != had.Repository {
			fields = append(fields, only(r.Plan.Fields, func(f taskdef.Field) bool { return f.In(container) })...)
		}
	}
	return fields
}

// unbuilt reports whether a target has an image that only one side has, on another platform than that side's.
func unbuilt(target, side, other *taskdef.Definition) bool {
	theirs, others := slices.Collect(maps.Values(side.Images())), slices.Collect(maps.Values(other.Images()))
	return target.Platform() != side.Platform() &&
		slices.ContainsFunc(slices.Collect(maps.Values(target.Images())), func(name string) bool {
			name, _, _ = strings.Cut(name, "@") // It may have been pinned.
			isIt := func(image string) bool { return image == name || strings.HasPrefix(image, name+"@") }
			return slices.ContainsFunc(theirs, isIt) && !slices.ContainsFunc(others, isIt)
		})
}

// StillLost returns the part of a lost-setting's plan that is still to be put back:
// what has not been changed again, in the service or, if the code had set it, in the code's last word.
func StillLost(c finding.Tracked, from, to, word, live *taskdef.Definition) finding.Plan {
	layout := taskdef.NewLayout(to, from)
	had, lost, said, now := layout.Values(from), layout.Values(to), layout.Values(word), layout.Values(live)
	return finding.Plan{Fields: only(c.Plan.Fields, func(f taskdef.Field) bool {
		coded := slices.ContainsFunc(c.Fields, func(set finding.Field) bool { return set.Name == f && set.SetBy.Tool.Infrastructure() })
		return now[f] == lost[f] && (!coded || said[f] == had[f])
	})}
}

// StillUnshipped returns the part of an unshipped revision's plan that the code's last word still has and the service lacks.
func StillUnshipped(rules blame.Rules, plan finding.Plan, coded, word, live *taskdef.Definition) finding.Plan {
	layout := taskdef.NewLayout(coded, live)
	edited, said, now := layout.Values(coded), layout.Values(word), layout.Values(live)
	has := func(def *taskdef.Definition, container string) bool {
		return rules.SameName(coded.Images()[container], def.Images()[taskdef.MatchContainers(coded.Images(), def.Images())[container]])
	}
	waits := func(f taskdef.Field) bool { return said[f] == edited[f] && now[f] != edited[f] }
	return finding.Plan{
		Fields: only(plan.Fields, waits), Contested: only(plan.Contested, waits),
		Images: only(plan.Images, func(container string) bool { return has(word, container) && !has(live, container) }),
	}
}

// Take returns into with a plan's fields and images as from has them. The plan names containers as named does.
func Take(plan finding.Plan, named, from, into *taskdef.Definition) *taskdef.Definition {
	images, theirs, ours := map[string]string{}, taskdef.MatchContainers(named.Images(), from.Images()),
		taskdef.MatchContainers(named.Images(), into.Images())
	for _, container := range plan.Images {
		images[ours[container]] = from.Images()[theirs[container]]
	}
	return taskdef.NewLayout(named, from, into).Take(into.WithImages(images), from, plan.Fields)
}

// Ship is Target for lost or unshipped settings. A container that comes with
// those gets the live release's image, if it had an earlier release's.
func (r Restore) Ship(rules blame.Rules) Target {
	live := r.Live.Images()
	r.Live = Take(finding.Plan{Images: r.Plan.Images}, r.Named, r.From, r.Live)
	target := r.Target()
	if target.Content == nil {
		return target
	}
	stale, images := r.From.Images(), target.Content.Images()
	ours := taskdef.MatchContainers(stale, images)
	if maps.DeleteFunc(stale, func(container, name string) bool { return images[ours[container]] == name }); len(stale) > 0 {
		target.Content = target.Content.WithImages(LostImages(rules.SameName, stale, live, r.From.Images(), images))
	}
	return target
}
