package mcp

import (
	"cmp"
	"context"
	"time"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/lifecycle"
)

const (
	defaultTail = 200
	// maxLogs leaves room for JSON's escapes, so that it is not the newest lines that are cut.
	maxLogs = 24 << 10
)

type logsInput struct {
	deployedInput
	Local        bool   `json:"local,omitempty" jsonschema:"read those of the function at path that run started, not of the deployed one"`
	Tail         uint16 `json:"tail,omitempty" jsonschema:"how many last lines of each pod; the default is 200"`
	SinceSeconds uint32 `json:"sinceSeconds,omitempty" jsonschema:"only a pod's lines that are newer than this"`
}

type logsOutput struct {
	Logs string `json:"logs"`
}

func newLogsOutput(s *secrets, text string) *logsOutput {
	return &logsOutput{lastLines(s.hide(text), maxLogs)}
}

func readLogs(ctx context.Context, c *call, in logsInput) (*logsOutput, error) {
	if in.Local {
		key, err := c.instanceKey(in.Path)
		if err != nil {
			return nil, err
		} else if i := c.running.get(key); i != nil {
			return newLogsOutput(i.secrets, i.log.String()), nil
		}
		return nil, notRunning(key)
	}
	place, name, err := c.deployed(in.deployedInput)
	if err != nil {
		return nil, err
	}
	ctx, cancel := patiently(ctx)
	defer cancel()
	c.learnDeployed(ctx, place, name)
	var logs tail
	options := deploy.LogOptions{Tail: int(cmp.Or(in.Tail, defaultTail)), Since: time.Duration(in.SinceSeconds) * time.Second}
	if err := lifecycle.Logs(ctx, place, name, options, &logs); err != nil {
		return nil, err
	}
	return newLogsOutput(c.secrets, logs.String()), nil
}
