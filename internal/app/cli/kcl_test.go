package cli

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
	"github.com/fnpipe/fnpipe/internal/testkit/kcltest"
)

// TestKCLScripts gives each script the engine, a registry that wants a login, and a git repository.
func TestKCLScripts(t *testing.T) {
	engine, registry, repository := kcltest.Build(t), imagetest.NewRegistry(false), kcltest.NewRepository(t, false)
	t.Cleanup(registry.Close)
	library := func(text string) map[string]string {
		return map[string]string{"kcl.mod": "[package]\nname = \"words\"\n", "main.k": "text = \"" + text + "\"\n"}
	}
	old := registry.Push(kcltest.Module(t, library("old words")), "kcl-lang/words:1.0.0")
	newer := registry.Push(kcltest.Module(t, library("new words")), "kcl-lang/words:1.1.0")
	registry.Push(kcltest.Module(t, map[string]string{
		"kcl.mod": "[dependencies]\nwords = { oci = \"oci://" + registry.Host + "/kcl-lang/words\", tag = \"1.0.0\" }\n",
		"main.k": "import words\nassert option(\"params\").oxr.metadata.name != \"bad\", \"not that name\"\n" +
			"items = [{apiVersion = \"v1\", kind = \"ConfigMap\", metadata.name = \"a\", data.text = words.text}]\n",
	}), "app:v1")
	commit := repository.Commit("v1", map[string]string{
		"lib/kcl.mod": "[package]\nname = \"words\"\n", "lib/main.k": "text = \"git words\"\n",
		"fn/kcl.mod": "[dependencies]\nwords = { path = \"../lib\" }\n",
		"fn/main.k":  "import words\nitems = [{apiVersion = \"v1\", kind = \"ConfigMap\", metadata.name = \"a\", data.text = words.text}]\n",
	})
	runExamples(t, needsKCL, "FNPIPE_KCL="+engine)
	runScripts(t, "testdata/kcl", func(env *testscript.Env) error {
		env.Vars = append(env.Vars, "FNPIPE_KCL="+engine, "REGISTRY="+registry.Host, "OLD="+old, "NEW="+newer, "REPOSITORY="+repository.Address, "COMMIT="+commit,
			// No default is to reach a public registry.
			"FNPIPE_REGISTRY_MIRROR=ghcr.io="+registry.Host)
		return registry.LogIn(env.Getenv("HOME"))
	})
}
