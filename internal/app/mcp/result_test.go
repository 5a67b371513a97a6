package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAResultFitsAndShowsNoPartOfASecret(t *testing.T) {
	const secret = "QQQQQQQQQQQQQQQQQQQQ"
	for _, unit := range []string{secret + " ", "é" + secret + "\n", "\x01<" + secret} {
		for _, count := range []int{1, 5000, 40000} {
			c := &call{secrets: newSecrets(), log: &callLog{status: make(chan string, 1), stop: func() {}}}
			c.secrets.learn(secret)
			for range count {
				fmt.Fprint(c.log, unit)
			}
			long := strings.Repeat(unit, count)
			result, err := c.result(map[string]any{"text": long, "list": slices.Repeat([]string{unit}, count)}, errors.New(long))
			text, _ := json.Marshal(result)
			if err != nil || len(text) > maxResult || strings.Contains(string(text), "Q") || strings.Contains(string(text), `\ufffd`) {
				t.Errorf("%d of %q: %v, %d bytes: %.200s", count, unit, err, len(text), text)
			}
			if _, noted := result[cutField]; noted != (count > 1) || !strings.Contains(fmt.Sprint(result[errorField]), "[redacted]") {
				t.Errorf("%d of %q: %.200s", count, unit, text)
			}
		}
	}
}

func TestATailKeepsWholeLastLines(t *testing.T) {
	var log tail
	for i := range 100_000 {
		fmt.Fprintf(&log, "line %d", i)
		fmt.Fprintln(&log)
	}
	for _, text := range []string{log.String(), lastLines(log.String(), 100)} {
		if !strings.HasPrefix(text, earlierLinesNote+"line ") || !strings.HasSuffix(text, "\nline 99999\n") || len(text) > 3*maxTail {
			t.Errorf("%d bytes: %.60q", len(text), text)
		}
	}
}
