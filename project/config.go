package project

import (
	"path"
	"slices"

	"github.com/fnpipe/fnpipe/api/funcyaml"
)

// SetEnv adds a variable to run.envs, or replaces the one of its name. Like the
// other setters it changes the project in memory, and [Project.Save] checks the result.
func (p *Project) SetEnv(env funcyaml.Env) {
	p.Run.Envs = put(p.Run.Envs, env, isEnv(env))
}

// RemoveEnv removes the variable of env's name or, if it has none, the Secret or
// ConfigMap of its value. It reports whether that was there.
func (p *Project) RemoveEnv(env funcyaml.Env) bool { return remove(&p.Run.Envs, isEnv(env)) }

// SetLabel adds a label, or replaces the one of its key.
func (p *Project) SetLabel(label funcyaml.Label) {
	p.Deploy.Labels = put(p.Deploy.Labels, label, isLabel(label.Key))
}

// RemoveLabel removes a label, and reports whether it was there.
func (p *Project) RemoveLabel(key string) bool { return remove(&p.Deploy.Labels, isLabel(key)) }

// SetVolume adds a volume, or replaces the one at its path.
func (p *Project) SetVolume(volume funcyaml.Volume) {
	p.Run.Volumes = put(p.Run.Volumes, volume, isVolume(volume.Path))
}

// RemoveVolume removes the volume at a path, and reports whether it was there.
func (p *Project) RemoveVolume(at string) bool { return remove(&p.Run.Volumes, isVolume(at)) }

func isEnv(env funcyaml.Env) func(funcyaml.Env) bool {
	value, _ := funcyaml.ParseValue(env.Value)
	return func(other funcyaml.Env) bool {
		otherValue, _ := funcyaml.ParseValue(other.Value)
		return other.Name == env.Name && (env.Name != "" || otherValue == value)
	}
}

func isLabel(key string) func(funcyaml.Label) bool {
	return func(label funcyaml.Label) bool { return label.Key == key }
}

func isVolume(at string) func(funcyaml.Volume) bool {
	return func(volume funcyaml.Volume) bool { return path.Clean(volume.Path) == path.Clean(at) }
}

// put replaces the last item that matches, since that is the one in force. The list is a new one.
func put[T any](list []T, item T, matches func(T) bool) []T {
	list = slices.Clone(list)
	for i, other := range slices.Backward(list) {
		if matches(other) {
			list[i] = item
			return list
		}
	}
	return append(list, item)
}

func remove[T any](list *[]T, matches func(T) bool) bool {
	before := len(*list)
	if *list = slices.DeleteFunc(slices.Clone(*list), matches); len(*list) == 0 {
		*list = nil // so that a section with nothing else goes too
	}
	return len(*list) < before
}
