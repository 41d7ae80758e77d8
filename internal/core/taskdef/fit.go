package taskdef

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ECS's limits.
const (
	mostTags       = 50
	mostContainers = 10
	mostBytes      = 64 << 10
)

// newProblem returns a reason why ECS would refuse a merge, or why its tasks
// could not start. What is as true of one of its parents evidently does no harm.
func newProblem(merged *Definition, parents ...*Definition) string {
	for _, problem := range merged.problems() {
		if !slices.ContainsFunc(parents, func(parent *Definition) bool { return slices.Contains(parent.problems(), problem) }) {
			return problem
		}
	}
	return ""
}

// Refusal returns a reason why ECS would refuse the definition, given earlier ones that it took, or "".
func (d *Definition) Refusal(taken ...*Definition) string { return newProblem(d, taken...) }

// problems lists the ways in which a definition's parts do not fit each other. It quotes names and no values.
func (d *Definition) problems() (found []string) {
	note := func(wrong bool, format string, args ...any) {
		if wrong {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	containers, images := d.normal.get(containersRule.name).entries(), d.Images()
	needContainer := func(name string) {
		_, there := images[name]
		note(name != "" && !there, "it refers to the container %s, which is gone", label(name))
	}
	needContainer(d.normal.get("proxyConfiguration").get("containerName").scalar())
	note(len(images) != len(containers), "two containers have one name")
	note(len(containers) > mostContainers, "it has more than %d containers", mostContainers)
	note(len(d.normal.get(tagsRule.name).entries()) > mostTags, "it has more than %d tags", mostTags)
	note(len(d.RegisterInput(nil)) > mostBytes, "it is larger than 64 KiB")

	var essential, routesLogs, needsRouter, needsRole bool
	var cpu, memory int
	ports, startsAfter := map[string]bool{}, map[string][]string{}
	for _, c := range containers {
		own := c.get("name").scalar()
		name := label(own)
		needFirst := func(other string) {
			needContainer(other)
			startsAfter[own] = append(startsAfter[own], other)
		}
		for _, dependency := range c.get("dependsOn").entries() {
			on := dependency.get("containerName").scalar()
			needFirst(on)
			target := d.container(on)
			note(dependency.get("condition").scalar() == "HEALTHY" &&
				target.get("healthCheck") == nil, "%s waits for the health check of %s, which has none", name, label(on))
			waitsForEnd := slices.Contains([]string{"COMPLETE", "SUCCESS"}, dependency.get("condition").scalar())
			note(waitsForEnd && target.get("essential") == nil, "%s waits for %s to end, which is essential", name, label(on))
		}
		for _, link := range c.get("links").entries() {
			linked, _, _ := strings.Cut(link.scalar(), ":")
			needFirst(linked)
		}
		for _, from := range c.get("volumesFrom").entries() {
			needFirst(from.get("sourceContainer").scalar())
		}
		for _, mount := range c.get("mountPoints").entries() {
			volume := mount.get("sourceVolume").scalar()
			declared := slices.ContainsFunc(d.normal.get("volumes").entries(), func(v node) bool {
				return v.get("name").scalar() == volume
			})
			note(!declared, "it refers to the volume %s, which is gone", label(volume))
		}
		for _, mapping := range c.get("portMappings").entries() {
			port := mapping.get("hostPort")
			if port == nil && d.scope.networkMode != "bridge" {
				port = mapping.get("containerPort")
			}
			for _, taken := range []string{
				strings.TrimSpace(port.scalar() + " " + mapping.get("protocol").scalar()), mapping.get("name").scalar(),
			} {
				note(ports[taken] && taken != "" && taken != "udp", "the port %s is used twice", label(taken))
				ports[taken] = true
			}
		}
		note(c.get("healthCheck") != nil && c.get("healthCheck").get("command") == nil, "the health check of %s has no command", name)
		note(c.get("logConfiguration") != nil &&
			c.get("logConfiguration").get("logDriver") == nil, "%s has log options and no driver", name)
		note(d.normal.get("memory") == nil && c.get("memory") == nil &&
			c.get("memoryReservation") == nil, "neither the task nor %s has a size", name)
		essential = essential || c.get("essential") == nil
		routesLogs = routesLogs || c.get("firelensConfiguration") != nil
		needsRouter = needsRouter || c.get("logConfiguration").get("logDriver").scalar() == "awsfirelens"
		needsRole = needsRole || c.get("secrets") != nil || c.get("repositoryCredentials") != nil || c.get("environmentFiles") != nil ||
			c.get("logConfiguration").get("secretOptions") != nil
		cpu += figure(c.get("cpu"))
		reserved := c.get("memoryReservation")
		if reserved == nil {
			reserved = c.get("memory")
		}
		memory += figure(reserved)
	}
	note(!essential, "no container is essential")
	note(needsRouter && !routesLogs, "logs go to FireLens, whose container is gone")
	note(needsRole && d.normal.get("executionRoleArn") == nil, "it has secrets and no execution role")
	note(hasCycle(startsAfter), "its containers wait for each other in a circle")
	note(d.normal.get("taskRoleArn") == nil && slices.ContainsFunc(d.normal.get("volumes").entries(), func(v node) bool {
		return v.get("efsVolumeConfiguration").get("authorizationConfig").get("iam").scalar() == "ENABLED"
	}), "it mounts EFS with IAM authorization and has no task role")
	for name, sum := range map[string]int{"cpu": cpu, "memory": memory} {
		note(d.normal.get(name) != nil && sum > figure(d.normal.get(name)), "the containers need more cpu or memory than the task has")
	}
	return found
}

// hasCycle reports whether any container is left once all that wait for no other have been taken away. It empties waits of those.
func hasCycle(waits map[string][]string) bool {
	for range len(waits) {
		maps.DeleteFunc(waits, func(_ string, others []string) bool {
			return !slices.ContainsFunc(others, func(other string) bool { return waits[other] != nil })
		})
	}
	return len(waits) > 0
}

// figure reads a whole number. Anything else counts as none.
func figure(n *node) int {
	value, _ := strconv.Atoi(n.scalar())
	return value
}

func (d *Definition) container(name string) *node {
	containers := d.normal.get(containersRule.name).entries()
	if i := slices.IndexFunc(containers, func(c node) bool { return c.get("name").scalar() == name }); i >= 0 {
		return &containers[i]
	}
	return nil
}

// A Port is what a service's load balancer, registry or Service Connect needs
// of its definition: a container with or without one of its ports, or a port's name.
type Port struct {
	ContainerName string
	ContainerPort int
	PortName      string
}

// Has reports whether the definition has the port.
func (d *Definition) Has(port Port) bool {
	return slices.ContainsFunc(d.normal.get(containersRule.name).entries(), func(c node) bool {
		mapped := func(m node) bool {
			return (port.ContainerPort == 0 || figure(m.get("containerPort")) == port.ContainerPort) &&
				(port.PortName == "" || m.get("name").scalar() == port.PortName)
		}
		named := port.ContainerName == "" || c.get("name").scalar() == port.ContainerName
		return named && (port.ContainerPort == 0 && port.PortName == "" || slices.ContainsFunc(c.get("portMappings").entries(), mapped))
	})
}
