package project

import (
	"testing"

	"github.com/fnpipe/fnpipe/api/funcyaml"
)

// FuzzSave demands that a file which opens can be edited, and then holds just that edit.
func FuzzSave(f *testing.F) {
	for _, text := range []string{
		`{"specVersion": "0.36.0", "name": "a", "runtime": "go", "run": {"envs": [{"name": "B", "value": "1"}]}}`,
		`{name: a, runtime: go, envs: [{name: A}], labels: null}`,
		minimal + "build:\n  buildEnvs: &shared\n  - {name: A, value: old}\nrun:\n  envs: *shared\n",
		minimal + "run:\n  envs: &shared\n  - {name: A, value: old}\nbuild:\n  buildEnvs: *shared\n",
		minimal + "base: &base {envs: [{name: B}]}\nrun:\n  <<: *base\ndeploy:\n",
		"name: a\nruntime: go\nenvs: &shared\n- name: A\nbuildEnvs: *shared\nrun: {startTimeout: 5}\n...\n# end",
		minimal + "deploy:\n  labels: &labels\n  - key: old\nrun:\n  volumes: &volumes\n  - {secret: s, path: /old}\nmine: [*labels, *volumes]\n",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Open(folder(t, "func.yaml", text))
		if err != nil {
			return
		}
		p.SetEnv(funcyaml.Env{Name: "A", Value: "new"})
		p.SetLabel(funcyaml.Label{Key: "team"})
		p.RemoveVolume("/old")
		check(t, p.Save())
		if diff := differences(p.File, must(Open(p.Dir)).File); diff != "" {
			t.Errorf("%s\n%s", diff, textOf(p))
		}
	})
}
