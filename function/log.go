package function

import "context"

type logKey struct{}

// WithLog returns a context in which what a composition function logs goes to write,
// which may be called from several goroutines. A KRM function has [ResourceList.Stderr].
func WithLog(ctx context.Context, write func(text string)) context.Context {
	return context.WithValue(ctx, logKey{}, write)
}

// Log adds whole lines to the log of the step that is being called, if it has one.
func Log(ctx context.Context, text string) {
	if write, ok := ctx.Value(logKey{}).(func(string)); ok && text != "" {
		write(text)
	}
}
