package fact

import "time"

// StaleFor is how long after something happened a read may fail to show it.
const StaleFor = 2 * time.Minute

// Reading is a subject as AWS showed it at some time: a service or a job.
type Reading struct {
	At      time.Time
	Service Snapshot
	Job     Job
}

// Missing reports whether AWS did not know the subject.
func (r Reading) Missing() bool { return r.Service.ServiceArn == "" && !r.Job.Exists() }

// Observe merges a reading, and reports whether it brought anything new. A
// subject is taken for gone only when it is still missing after a stale read's time.
func (f *SubjectFacts) Observe(r Reading) bool {
	service, job, missingSince := f.Service, f.Job, time.Time{}
	switch {
	case !r.Missing() && f.Subject.IsJob():
		job = job.Merge(r.Job)
	case !r.Missing():
		hooks := r.Service.HookSetup(r.At)
		hooks.GatedSince = hooks.GatedAt
		service = service.Merge(r.Service.Facts()).Merge(Service{Hooks: hooks})
	case !f.Exists(), r.At.Sub(service.CreatedAt) < StaleFor:
	case f.MissingSince.IsZero(), r.At.Sub(f.MissingSince) < StaleFor:
		missingSince = earliest(f.MissingSince, r.At)
	case f.Subject.IsJob():
		job = job.Merge(r.Job)
	default:
		service = service.Merge(Service{Gone: service.CreatedAt})
	}
	if missingSince.Equal(f.MissingSince) && job.Agrees(f.Job) && service.Agrees(f.Service) {
		return false
	}
	f.Service, f.Job, f.MissingSince = service, job, missingSince
	return true
}
