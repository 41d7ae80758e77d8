package fact

import (
	"slices"
	"strings"
	"time"
)

// AlarmsTag is the tag of a service that names its alarms, with spaces between them.
const AlarmsTag = "revguard:alarms"

// Alarms returns the names of the service's alarms: those in its deployment configuration and in its tag.
func (s Snapshot) Alarms() []string {
	names := slices.Clone(s.DeploymentConfiguration.Alarms.AlarmNames)
	for _, tag := range s.Tags {
		if tag.Key == AlarmsTag {
			// One alarm's name can have spaces in it too, and to ask for one that does not exist does no harm.
			names = append(append(names, strings.TrimSpace(tag.Value)), strings.Fields(strings.ReplaceAll(tag.Value, ",", " "))...)
		}
	}
	return slices.DeleteFunc(union(names, nil, strings.Compare), func(name string) bool { return name == "" })
}

// FailedTask is a task that stopped through a fault of its own.
type FailedTask struct {
	Revision Ref         `json:"revision"`
	At       time.Time   `json:"at"`
	How      TaskFailure `json:"how"`
}

// TaskFailure is how a task failed, in words that follow "a task".
type TaskFailure string

// The failures. Scale-in, Spot and deployments are none.
const (
	FailedToStart     TaskFailure = "failed to start"
	LostAContainer    TaskFailure = "lost an essential container"
	FailedHealthCheck TaskFailure = "failed a health check"
)
