package runner

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fnpipe/fnpipe/plan"
)

func invalid(err error) error { return status.Error(codes.InvalidArgument, err.Error()) }

func interrupted(ctx context.Context) error { return status.FromContextError(ctx.Err()).Err() }

// validText is needed since protobuf refuses any other string.
func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }

// refusal says on one line why each executor declined, as a caller's plan has one line for the runner.
func refusal(choice plan.Choice) string {
	var reasons []string
	for _, c := range choice.Candidates {
		reasons = append(reasons, c.Executor+": "+c.Lost)
	}
	if len(reasons) == 0 {
		return choice.Reason
	}
	return validText(strings.Join(slices.Compact(reasons), "; "))
}
