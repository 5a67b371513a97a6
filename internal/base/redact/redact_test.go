package redact

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

func of(values ...string) *Secrets {
	s := &Secrets{}
	for _, value := range values {
		s.Add(value)
	}
	return s
}

func TestText(t *testing.T) {
	s := of("1", "true", "False", "db", "", " \n", "4711", "pass\"<word\n", "first line\nsecond line", "p@ss w/rd", "abcdefgh", "efghijkl",
		"redacted", `{"username":"the-robot"}`)
	for message, want := range map[string]string{
		"1 of 10 in db is true, not False": "1 of 10 in db is true, not False",
		`4711, 147110, x4711 and "\n4711"`: `[redacted], 147110, x4711 and "\n[redacted]"`,
		`pass"<word, "pass\"<word"`:        `[redacted], "[redacted]"`,
		`"pass\"\u003cword"`:               `"[redacted]"`,
		"NDcxMQ== [52 55 49 49]":           "[redacted] [[redacted]]",
		"first line\n  second line":        "[redacted]\n  [redacted]",
		"x://me:p%40ss+w%2Frd@host":        "x://me:[redacted]@host",
		"<abcdefghijkl>":                   "<[redacted]>",
		"the username is the-robot":        "the username is [redacted]",
	} {
		if got := s.Text(message); got != want || s.Text(got) != want {
			t.Errorf("%q gives %q and then %q, want %q", message, got, s.Text(got), want)
		}
	}
}

func TestWithinBase64(t *testing.T) {
	for _, user := range []string{"a", "ab", "abc"} {
		header := base64.StdEncoding.EncodeToString([]byte(user + ":correct-horse"))
		if got := of("correct-horse").Text(header); len(got) > len(Placeholder)+12 || !strings.Contains(got, Placeholder) {
			t.Errorf("%s gives %s", header, got)
		}
	}
}

func TestLongValue(t *testing.T) {
	var long string
	for i := range 100 {
		long += fmt.Sprint("é", i)
	}
	if got := of(long).Text("<" + long + ">"); got != "<[redacted]>" {
		t.Error(got)
	}
}

func TestCopiesAreOnlyDistinctValues(t *testing.T) {
	s := &Secrets{Base: of("admin", "correct-horse", "apiVersion: v1\nkind: Config\n")}
	if got := s.Copies("apiVersion: v1 admin correct-horse"); got != "apiVersion: v1 admin [redacted]" {
		t.Error(got)
	}
}

func TestErrorKeepsItsKind(t *testing.T) {
	err := of("hunter2").Error(fmt.Errorf("hunter2: %w", fs.ErrExist))
	if err.Error() != "[redacted]: file already exists" || !errors.Is(err, fs.ErrExist) {
		t.Error(err)
	}
}

// BenchmarkText shows that the time for a message does not grow with the number of secrets.
func BenchmarkText(b *testing.B) {
	for _, count := range []int{10, 100_000} {
		s := &Secrets{}
		for i := range count {
			s.Add(fmt.Sprintf("password-%06d", i))
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				s.Text(`the field stringData.password has the value "password-000007", which is too weak`)
			}
		})
	}
}
