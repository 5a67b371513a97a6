package textdiff

import (
	"strings"
	"testing"
)

func TestControlCharactersAreSpeltOut(t *testing.T) {
	var out strings.Builder
	if err := (Printer{}).Write(&out, Side{"a", "\tsame\r\n"}, Side{"b\x1b[31m\nc", "\tsame\r\nx\u009b\r\u202ey\n"}); err != nil {
		t.Fatal(err)
	}
	want := "--- a\n" + `+++ "b\x1b[31m\nc"` + "\n@@ -1 +1,2 @@\n \tsame\r\n" + `+x\u009b\r\u202ey` + "\n"
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
