//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// Must is for steps that only set a test up.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Check ends the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantText fails the test for each part that is not in got, as it prints.
func WantText(t testing.TB, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("want %q in:\n%v", part, got)
		}
	}
}
