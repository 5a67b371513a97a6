package function

import (
	"strings"
	"testing"
	"time"
)

func TestByImage(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for _, tc := range []struct{ image, tag, want string }{
		{"set-labels", "", "example.org/fn/set-labels:latest"},
		{"localhost:5000/a/b", "", "localhost:5000/a/b:latest"},
		{"localhost:5000/a/b:v1", "~2", "localhost:5000/a/b:~2"},
		{"a/b:v1@" + digest, "", "a/b@" + digest},
		{"a/b@" + digest, "v2", "a/b:v2"},
		{"a/B", "", "not an image name"},
		{"--privileged/x", "", "not an image name"},
		{"a/../b", "", "not an image name"},
		{"a/b:", "", "invalid tag"},
		{"a/b@sha256:abc", "", "invalid digest"},
		{"a/b", "not a tag", "neither a version"},
	} {
		ref, err := ByImage(tc.image, tc.tag, "example.org/fn/")
		if err == nil && ref.String() != tc.want || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("ByImage(%q, %q) = %v, %v; want %s", tc.image, tc.tag, ref, err, tc.want)
		}
	}
}

func TestTagAdmits(t *testing.T) {
	releases := []string{"v0.4.1", "v0.4.5", "v0.40.0", "v0.5.0-rc.1", "v1.0.0", "v0.4", "latest"}
	for tag, want := range map[Tag]string{
		"":             strings.Join(releases, " "),
		"v0.4.1":       "v0.4.1",
		"0.4.1":        "v0.4.1",
		"v0.4":         "v0.4.1 v0.4.5 v0.4",
		"v0.5":         "",
		"v1":           "v1.0.0",
		"~0.4":         "v0.4.1 v0.4.5",
		">=0.4.2, <1":  "v0.4.5 v0.40.0",
		"^0.5.0-0":     "v0.5.0-rc.1",
		"latest":       "latest",
		"some-feature": "",
	} {
		var got []string
		for _, release := range releases {
			if tag.Admits(release) {
				got = append(got, release)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q admits %q, want %q", tag, got, want)
		}
	}
}

func TestParseLimits(t *testing.T) {
	got, err := ParseLimits("1.5Gi", "250m", "90s")
	if want := (Limits{Memory: 3 << 29, MilliCPU: 250, Timeout: 90 * time.Second}); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, bad := range [][3]string{{"1GB"}, {"512"}, {"100m"}, {"-1Gi"}, {"NaN"}, {"", "two"}, {"", "0"}, {"", "", "30"}, {"", "", "-1s"}} {
		if _, err := ParseLimits(bad[0], bad[1], bad[2]); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
