package limit

import (
	"fmt"
	"testing"
)

// FuzzFormat holds that the estimate covers what fmt writes, but for the few times that escapes and type names can add.
func FuzzFormat(f *testing.F) {
	for _, layout := range []string{"%d %s", "%-0900d", "%[2]s%[2]q%s", "%*d", "%.[1]*[3]d", "%%%+ #9.9v"} {
		f.Add(layout, 700, "text")
	}
	f.Fuzz(func(t *testing.T, layout string, number int, text string) {
		args := []any{number, text, []int{1, 2, 3}}
		estimate, err := formattedSize(layout, args)
		if err != nil || estimate > 1<<20 {
			return
		}
		if size := len(fmt.Sprintf(layout, args...)); float64(size) > 16*estimate+500 {
			t.Errorf("%q gives %d bytes, but the estimate is %.0f", layout, size, estimate)
		}
	})
}
