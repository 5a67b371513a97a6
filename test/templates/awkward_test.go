//go:build templates && linux

package templates_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// awkwardValues are scalars as a file has them, each after a key that is indented by four.
func awkwardValues() []string {
	long := strings.Repeat("word  two   spaces ", 12) + "end"
	values := []string{
		long, `"` + long + `"`, "'" + long + "'", strings.Repeat("x", 300), `"` + strings.Repeat(`a\n b\t`, 40) + `"`,
		">\n      " + long + "\n      more\n\n        indented " + long + "\n      end", ">-\n      a  \n      b", ">+\n      kept\n",
		"|+\n      kept\n", "|2\n        leading\n      x", "|-\n      # no comment\n      ---", "'two\n\n      lines'", "two\n\n      lines",
		"2001-12-14t21:59:43.10-05:00", "2024-01-01T00:00:00.123456789Z", "2024-01-01 00:00:00", "2024-01-01", "2024-13-45", "12:30:45",
		"0644", "089", "0o17", "0x1F", "-0x1F", "0b1_0", "1_000", "+12", "1e3", "1.10", ".5", "0.1234567890123456789", "9007199254740993",
		"yes", "No", "on", "y", "'yes'", `"true"`, `"1"`, "'0644'", "True", "~", "null", "", "''", `"null"`, "=",
		`"\e \x85 \u2028 \0 \r\n"`, "é 😀", "a#b", "'a: b'", "!!str 1", "!!binary aGk=", `{a: "b:c", u: "http://x", e: []}`, "&n 0644", "*n",
	}
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{" ", "  ", "\n", "\n\n", "\t", "word", "#", ": ", "'", `"`, `\`, "- ", "é", strings.Repeat("long ", 20)}
	for range 200 {
		var text strings.Builder
		for range 1 + random.IntN(12) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		values = append(values, fmt.Sprintf("%q", text.String()))
		// The same words as a folded and as a literal block.
		block := strings.ReplaceAll("\nfirst"+text.String()+"last", "\n", "\n      ")
		values = append(values, ">"+block, "|"+block)
	}
	return values
}

// keepsAwkwardValues runs a KRM function by itself, since fnpipe would hide a change of spelling.
func keepsAwkwardValues(t *testing.T, dir string) {
	input := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n- apiVersion: example.org/v1\n  kind: Odd\n  metadata: {name: odd}\n  spec:\n"
	for i, value := range awkwardValues() {
		input += fmt.Sprintf("    v%d: %s\n", i, value)
	}
	language, source := open(t, dir)
	command, err := language.Host(t.Context(), source, "")
	check(t, err)
	var log strings.Builder
	cmd := exec.Command(command.Args[0], command.Args[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &log
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &log)
	}
	// Kubernetes' reader decides what a value is, and fnpipe's must agree.
	for reader, read := range map[string]func(string, any) error{
		"Kubernetes": func(text string, into any) error { return yaml.Unmarshal([]byte(text), into) },
		"fnpipe": func(text string, into any) error {
			root, err := yamltree.ParseValue(text)
			if err != nil {
				return err
			}
			return root.Decode(into)
		},
	} {
		var before, after struct {
			Items []struct {
				Spec map[string]any `json:"spec"`
			} `json:"items"`
		}
		check(t, read(input, &before))
		check(t, read(string(output), &after))
		for key, want := range before.Items[0].Spec {
			if got := after.Items[0].Spec[key]; !cmp.Equal(got, want) {
				t.Errorf("to %s, %s was %#v and is %#v", reader, key, want, got)
			}
		}
	}
}
