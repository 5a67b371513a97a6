//go:build release

package release

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var codeBlock = regexp.MustCompile("(?s)```(sh|console)\n(.*?)```")

// provedElsewhere are the README's commands that TestGoInstall and CI itself run.
var provedElsewhere = regexp.MustCompile(`^(` + regexp.QuoteMeta(installCommand) + `|make test)( +#.*)?$`)

// tryREADME runs each block of commands beside a copy of examples/. In a console
// block, each line that is no command and no "..." must be in the output.
func tryREADME(t *testing.T, binDir string) {
	readme := string(read(t, root, "README.md"))
	blocks := codeBlock.FindAllStringSubmatch(readme, -1)
	if len(blocks) == 0 || !strings.Contains(readme, installCommand) {
		t.Fatal("the README has no commands, or lacks " + installCommand)
	}
	for _, block := range blocks {
		var script, shown []string
		for line := range strings.SplitSeq(block[2], "\n") {
			command, prompted := strings.CutPrefix(line, "$ ")
			if block[1] == "console" && !prompted {
				shown = append(shown, strings.TrimSuffix(line, "..."))
			} else if !provedElsewhere.MatchString(command) {
				script = append(script, command)
			}
		}
		dir := copyExamples(t)
		env := []string{"PATH=" + binDir + string(filepath.ListSeparator) + os.Getenv("PATH"), "XDG_CONFIG_HOME=" + dir, "XDG_DATA_HOME=" + dir}
		output := run(t, dir, env, "bash", "-euo", "pipefail", "-c", strings.Join(script, "\n"))
		for _, line := range shown {
			if !strings.Contains(output, line) {
				t.Errorf("the README shows %q, but %q print:\n%s", line, script, output)
			}
		}
	}
}
