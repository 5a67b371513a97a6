package cli

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the files that scripts compare output with")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"fnpipe": func() { os.Exit(Main()) },
	})
}

// TestScripts runs each file in testdata/script against the real entry point.
func TestScripts(t *testing.T) { runScripts(t, "testdata/script", nil) }

// runScripts runs a folder of scripts, each with a home of its own. setup may be nil.
func runScripts(t *testing.T, dir string, setup func(*testscript.Env) error) {
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir+"/.home")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			if setup == nil {
				return nil
			}
			return setup(env)
		},
		Condition: func(condition string) (bool, error) {
			// [needs:PROGRAM] is [exec:PROGRAM], except that CI may not skip the test.
			program, ok := strings.CutPrefix(condition, "needs:")
			if !ok {
				return false, errors.New("unknown condition " + condition)
			}
			_, err := exec.LookPath(program)
			if os.Getenv("CI") != "" {
				return true, err
			}
			return err == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"unescape": unescape,
			"await":    await,
		},
	})
}

// unescape FILE... reads each file as Go string escapes, so that a script can hold any bytes.
func unescape(ts *testscript.TestScript, _ bool, files []string) {
	for _, name := range files {
		text, err := strconv.Unquote(`"` + strings.NewReplacer("\n", "", `"`, `\"`).Replace(ts.ReadFile(name)) + `"`)
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o666))
	}
}

// await FILE [PATTERN] waits for a background command to create a file, and to write a match to it.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil && (len(args) == 1 || regexp.MustCompile(args[1]).MatchString(ts.ReadFile(args[0]))) {
			return
		}
	}
	ts.Fatalf("%q never appeared", args)
}
