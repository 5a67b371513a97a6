package cli

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestIntegrations gives what the repository ships for other tools to those tools. $REPO is its top.
func TestIntegrations(t *testing.T) {
	repo, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	runScripts(t, "testdata/integrations", func(env *testscript.Env) error {
		env.Vars = append(env.Vars, "REPO="+repo,
			"HTTPS_PROXY=http://127.0.0.1:1", "DOCKER_HOST=tcp://127.0.0.1:1", "KUBECONFIG="+filepath.Join(env.WorkDir, "no-cluster"),
			"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.org", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.org")
		return nil
	})
}
