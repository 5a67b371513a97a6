package xfn

import "context"

type outputKey struct{}

// WithOutputTrace returns a context in which a builtin passes keep the text that it is about to parse.
func WithOutputTrace(ctx context.Context, keep func(text string)) context.Context {
	return context.WithValue(ctx, outputKey{}, keep)
}

// TraceOutput passes a template's output to whoever asked for it.
func TraceOutput(ctx context.Context, text string) {
	if keep, asked := ctx.Value(outputKey{}).(func(string)); asked {
		keep(text)
	}
}
