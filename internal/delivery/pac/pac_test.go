package pac

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/pactest"
)

func TestParseRepository(t *testing.T) {
	for url, want := range map[string]string{
		"https://github.com/Team/hello.git":      "https://api.github.com/repos/Team/hello/hooks",
		"git@github.com:team/hello.git":          "https://api.github.com/repos/team/hello/hooks",
		"https://github.example.com/team/hello/": "https://github.example.com/api/v3/repos/team/hello/hooks",
		"ssh://git@gitlab.com:22/a/b/c":          "https://gitlab.com/api/v4/projects/a%2Fb%2Fc/hooks",
		"http://gitlab.example.com/a/b":          "does not use TLS",
		"https://github.com/team":                "not a repository's path",
		"https://github.com/a/../b":              "not a repository's path",
	} {
		r, err := ParseRepository(url, "")
		if err == nil && r.hooksURL() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %s, %v", url, r.hooksURL(), err)
		}
	}
}

func TestWebhook(t *testing.T) {
	for provider, path := range map[string]string{GitHub: "team/hello", GitLab: "group/team/hello"} {
		t.Run(provider, func(t *testing.T) {
			site := pactest.NewProvider(t, provider, path)
			w := Webhook{Repository: Repository{provider, site.URL, path}, Token: pactest.Token, Secret: "signing-secret"}
			set := func(target, former string) {
				t.Helper()
				w.Target, w.FormerTarget = target, former
				if err := w.Set(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			for i := range pageSize { // which puts ours on the second page
				set(fmt.Sprint("https://other.test/", i), "")
			}
			set("https://old.test", "")
			set("https://old.test", "")
			set("https://new.test", "https://old.test")
			if ours, want := site.Hooks()[pageSize:], (pactest.Hook{ID: pageSize + 1, Target: w.Target, Secret: w.Secret}); len(ours) != 1 || ours[0] != want {
				t.Errorf("got %+v, want %+v", ours, want)
			}
			for _, want := range []bool{true, false} {
				if removed, err := w.Remove(t.Context()); removed != want || err != nil || len(site.Hooks()) != pageSize {
					t.Errorf("removing gave %v, %v and left %d", removed, err, len(site.Hooks()))
				}
			}

			for want, edit := range map[string]func(*Webhook){
				"does not accept the token": func(w *Webhook) { w.Token = "another" },
				"check its URL":             func(w *Webhook) { w.Path = "team/absent" },
				"Validation Failed":         func(w *Webhook) { w.Target = "http://localhost" },
			} {
				wrong := w
				edit(&wrong)
				if err := wrong.Set(t.Context()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), w.Secret) {
					t.Errorf("want %q and no secret, got %v", want, err)
				}
			}
		})
	}
}
