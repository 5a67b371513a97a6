package cli

import (
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
)

func TestBuildScripts(t *testing.T) { runScripts(t, "testdata/build", buildtest.ScriptSetup(t)) }
