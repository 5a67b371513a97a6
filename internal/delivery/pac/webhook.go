package pac

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	pageSize    = 100
	maxPages    = 20
	apiPatience = 30 * time.Second
)

// Webhook has a provider tell Pipelines-as-Code of a repository's events.
type Webhook struct {
	Repository
	// Target is the URL of the Pipelines-as-Code controller. FormerTarget, which may be empty, is the one before.
	Target, FormerTarget string
	// Token is for the provider's API. Secret signs the events.
	Token, Secret string
}

// hook is a webhook as either API lists it. GitHub has the target in Config.
type hook struct {
	ID     int64
	URL    string
	Config struct{ URL string }
}

// Set makes the webhook, or updates the one that has either of its targets.
func (w Webhook) Set(ctx context.Context) error {
	found, err := w.find(ctx, w.Target, w.FormerTarget)
	if err != nil {
		return err
	}
	// Pipelines-as-Code reads pull requests and comments too, for the repository's other pipelines.
	update, body := http.MethodPatch, map[string]any{
		"active": true, "events": []string{"push", "pull_request", "issue_comment", "commit_comment"},
		"config": map[string]string{"url": w.Target, "content_type": "json", "insecure_ssl": "0", "secret": w.Secret},
	}
	if w.Provider == GitLab {
		update, body = http.MethodPut, map[string]any{
			"url": w.Target, "token": w.Secret, "enable_ssl_verification": true,
			"push_events": true, "tag_push_events": true, "merge_requests_events": true, "note_events": true,
		}
	}
	if len(found) == 0 {
		return w.call(ctx, http.MethodPost, "", body, nil)
	}
	return w.call(ctx, update, fmt.Sprint("/", found[0]), body, nil)
}

// Remove deletes the webhook, and reports whether it was there.
func (w Webhook) Remove(ctx context.Context) (bool, error) {
	found, err := w.find(ctx, w.Target)
	if err != nil || len(found) == 0 {
		return false, err
	}
	return true, w.call(ctx, http.MethodDelete, fmt.Sprint("/", found[0]), nil, nil)
}

// find returns the IDs of the webhooks with these targets, in the targets' order.
func (w Webhook) find(ctx context.Context, targets ...string) (ids []int64, err error) {
	var all []hook
	for page := 1; page <= maxPages; page++ {
		var hooks []hook
		if err := w.call(ctx, http.MethodGet, fmt.Sprintf("?per_page=%d&page=%d", pageSize, page), nil, &hooks); err != nil {
			return nil, err
		}
		all = append(all, hooks...)
		if len(hooks) < pageSize {
			break
		}
	}
	for _, target := range targets {
		if i := slices.IndexFunc(all, func(h hook) bool { return target != "" && (h.Config.URL == target || h.URL == target) }); i >= 0 {
			ids = append(ids, all[i].ID)
		}
	}
	return ids, nil
}

func (w Webhook) call(ctx context.Context, method, path string, body, into any) error {
	var text []byte
	if body != nil {
		text, _ = json.Marshal(body) // it has only strings and booleans
	}
	req, err := http.NewRequestWithContext(ctx, method, w.hooksURL()+path, bytes.NewReader(text))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + w.Token}, "Content-Type": {"application/json"}, "User-Agent": {"fnpipe"}}
	if w.Provider == GitHub {
		req.Header.Set("Accept", "application/vnd.github+json")
	}
	// A redirect would turn a write into a read that seems to succeed.
	client := &http.Client{Timeout: apiPatience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	rsp, err := client.Do(req)
	if err != nil {
		return fmt.Errorf("cannot reach the API of %s: %w", w.Site, err)
	}
	defer rsp.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(rsp.Body, 8<<20))
	switch {
	case rsp.StatusCode >= http.StatusMultipleChoices:
		return w.explain(rsp, string(answer))
	case err != nil || into == nil:
		return err
	case json.Unmarshal(answer, into) != nil:
		return fmt.Errorf("%s does not answer as %s's API would: check --git-provider", w.Site, w.Provider)
	}
	return nil
}

func (w Webhook) explain(rsp *http.Response, answer string) error {
	needs := map[string]string{GitHub: "the scope admin:repo_hook, or write access to its webhooks", GitLab: "the scope api and the role Maintainer"}[w.Provider]
	switch code := rsp.StatusCode; {
	case code < http.StatusBadRequest:
		return fmt.Errorf("%s has moved (%s): give its present URL with --git-url", w.URL(), rsp.Status)
	case code == http.StatusUnauthorized:
		return fmt.Errorf("%s does not accept the token (%s)", w.Site, rsp.Status)
	case code == http.StatusForbidden || code == http.StatusNotFound:
		return fmt.Errorf("cannot manage the webhooks of %s (%s): check its URL, and that the token has %s", w.URL(), rsp.Status, needs)
	}
	for _, secret := range []string{w.Token, w.Secret} {
		if secret != "" {
			answer = strings.ReplaceAll(answer, secret, "[hidden]") // an answer may quote the request
		}
	}
	return fmt.Errorf("%s refused the webhook (%s): %.300s", w.Site, rsp.Status, strings.TrimSpace(answer))
}
