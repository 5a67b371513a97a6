package manifest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// maxMarks bounds text for a parser that has no limits of its own.
const maxMarks = 2_000_000

// CheckLimits refuses YAML or JSON that go-yaml or encoding/json would need too much
// memory for. It leaves malformed text to them.
func CheckLimits(text string) error {
	if len(text) > maxMarks {
		marks := 0 // at least half the number of keys and values, whatever the parser
		for _, mark := range []string{",", ":", "[", "{", "?", "- ", "-\t", "-\n", "-\r"} {
			marks += strings.Count(text, mark)
		}
		if marks > maxMarks {
			return fmt.Errorf("the data has more than the limit of %d entries and items", maxMarks)
		}
	}
	if strings.Contains(text, "&") && strings.Contains(text, "*") {
		_, err := yamltree.Parse(text)
		if fault, ok := errors.AsType[*yamltree.Error](err); ok && fault.PastLimit {
			return err
		}
	}
	return nil
}
