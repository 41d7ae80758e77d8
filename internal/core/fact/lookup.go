package fact

import (
	"slices"
	"strings"
	"time"
)

// LookUp is a question to CloudTrail: who made some calls, by name, between two times.
// Key tells it from the subject's others. About is the revision in question, if it is not a deployment.
type LookUp struct {
	Key      string
	About    Ref
	Names    []string
	From, To time.Time
}

// CallReach is how far a call's time can be from that of what it made.
const CallReach = 3 * time.Second

// Around returns the question of who made a call at a time.
func Around(about Ref, at time.Time, call string) LookUp {
	return LookUp{About: about, Names: []string{call}, From: at.Add(-CallReach), To: at.Add(CallReach)}
}

// Calls is what CloudTrail said of a subject.
type Calls struct {
	Service Service
	Namings []Naming
	// Revision is what was said of the revision in question.
	Revision Revision
	// Failed says that CloudTrail did not answer, and Denied that it will not.
	Failed, Denied bool
}

// Stack is the CloudFormation stack that owns a service. It is zero if none can be
// found, and has no Status if it cannot be read.
type Stack struct{ Name, Status string }

// Busy reports whether the stack is in the middle of an operation.
func (s Stack) Busy() bool { return strings.HasSuffix(s.Status, "_IN_PROGRESS") }

// Search asks for the revisions that bear on a subject's deployments, beyond their own.
type Search struct {
	// Above has a revision of each family. The latest of those above it are wanted.
	Above []Ref
	// Images are wanted with the lowest revision that has each, in the first of those families.
	Images []ContainerImage
	// Deployed are the revisions that the subject is known to have run.
	Deployed []Ref
	// If Below is set, so is the highest revision under it that the Code registered.
	Below Ref
	// Code are the principals that only infrastructure code is known to use.
	Code []string
}

// ContainerImage is an image's name in a container.
type ContainerImage struct{ Container, Name string }

// Covers reports whether the answer to s is one to other too.
func (s Search) Covers(other Search) bool {
	sameWord := other.Below.IsZero() || s.Below == other.Below && slices.Equal(s.Code, other.Code)
	return sameWord && slices.Equal(s.Above, other.Above) && slices.Equal(s.Images, other.Images)
}

// ByCode reports whether infrastructure code registered a revision. Where no event says, it goes by the principal.
func (s Search) ByCode(r Revision) bool {
	by := r.RegisteredBy
	return r.ContentKnown() && (by.Tool.Infrastructure() || by.Tool == "" && slices.Contains(s.Code, by.Principal))
}

// Found is the answer to a Search.
type Found struct {
	Revisions Revisions
	// Elsewhere are those of them that other services were given.
	Elsewhere []Ref
}
