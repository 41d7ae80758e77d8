package fact

import "slices"

// landmarksKept bounds what a decision reads of a service's archive.
const landmarksKept = 48

// writersKept bounds those among them that stay only so that their writer is no stranger.
const writersKept = 8

// Landmarks thins archived deployments, oldest first, to those that show who has
// written to the service. Of a run by one writer other than infrastructure code it
// keeps the first three and the last. If that leaves too many, the oldest go, but
// never the code's last two, nor the last of a few writers that may be pipelines.
func Landmarks(archived []Deployment) []Deployment {
	inRun := func(i, j int) bool {
		if j < 0 || j >= len(archived) {
			return false
		}
		a, b := archived[i], archived[j]
		return a.By.Principal == b.By.Principal && a.By.Tool == b.By.Tool && a.By.MFA == b.By.MFA && a.Purpose == b.Purpose && b.Outcome != Failed
	}
	var kept []Deployment
	for i, entry := range archived {
		if entry.By.Tool.Infrastructure() || !entry.StoppedBy.IsZero() || !inRun(i, i-1) || !inRun(i, i-2) || !inRun(i, i-3) || !inRun(i, i+1) {
			kept = append(kept, entry)
		}
	}
	byCode := func(d Deployment) bool { return d.By.Tool.Infrastructure() }
	for i := 0; len(kept) > landmarksKept; {
		again := slices.ContainsFunc(kept[i+1:], func(d Deployment) bool { return d.By.Principal == kept[i].By.Principal && !byCode(d) })
		if by := kept[i].By; by.Tool != "" && !byCode(kept[i]) && !by.Human() && !again && i < writersKept {
			i++
			continue
		}
		if byCode(kept[i]) {
			later := slices.DeleteFunc(slices.Clone(kept[i+1:]), func(d Deployment) bool { return !byCode(d) })
			if len(later) < 2 {
				i++
				continue
			}
			kept[i+1+slices.IndexFunc(kept[i+1:], byCode)].CodeBefore = true
		}
		kept = slices.Delete(kept, i, i+1)
	}
	return kept
}
