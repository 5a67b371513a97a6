package startup

import "testing"

func TestHeadroom(t *testing.T) {
	const mebibyte = 1 << 20
	for name, c := range map[string]struct {
		before, now heap
		want        uint64
	}{
		"at the start":                       {heap{}, heap{}, leastHeadroom},
		"a small heap that makes garbage":    {heap{10 * mebibyte, 50 * mebibyte}, heap{12 * mebibyte, 90 * mebibyte}, leastHeadroom},
		"a large heap that makes garbage":    {heap{400 * mebibyte, 900 * mebibyte}, heap{400 * mebibyte, 1000 * mebibyte}, 100 * mebibyte},
		"a heap that keeps what it is given": {heap{30 * mebibyte, 40 * mebibyte}, heap{65 * mebibyte, 76 * mebibyte}, keepingHeadroom},
		"a large one of that kind":           {heap{320 * mebibyte, 400 * mebibyte}, heap{400 * mebibyte, 480 * mebibyte}, 100 * mebibyte},
	} {
		if got := headroom(c.before, c.now); got != c.want {
			t.Errorf("%s: got %d MiB, want %d", name, got/mebibyte, c.want/mebibyte)
		}
	}
}
