package function_test

import (
	"testing"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

func TestOriginPosition(t *testing.T) {
	input, err := yamltree.ParseValue("spec:\n  block: &code |\n\n    two\n  quoted: \"one\\ntwo\"\n  short: one\n  again: *code\n")
	if err != nil {
		t.Fatal(err)
	}
	origin := &function.Origin{File: "a.yaml", Input: input}
	for field, want := range map[string]string{
		"block": "a.yaml:4", "again": "a.yaml:4", "quoted": "a.yaml:5 (line 2 of spec.quoted)", "short": "a.yaml:6", "absent": "spec.absent:2",
	} {
		if got := origin.Position(2, "spec", field); got != want {
			t.Errorf("line 2 of %s is at %q, want %q", field, got, want)
		}
	}
}
