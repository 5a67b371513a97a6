package mcp

import (
	"context"
	"errors"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
)

type lockInput struct {
	subjectInput
	planChoices
	Update bool `json:"update,omitempty" jsonschema:"choose every release afresh; otherwise what is pinned stays"`
}

type lockOutput struct {
	Changed bool `json:"changed" jsonschema:"whether a lock was written; the log has each release"`
}

func lockReleases(ctx context.Context, c *call, in lockInput) (*lockOutput, error) {
	if in.Update && (in.Locked || c.Planning.Locked) {
		return nil, errors.New("update cannot go with locked")
	}
	s, err := c.subject(ctx, in.subjectInput)
	if err != nil {
		return nil, err
	}
	for _, file := range s.LockFiles {
		if _, err := c.folder.path(file.Path); err != nil {
			return nil, err
		}
	}
	planner, err := c.planner(in.planChoices, s)
	if err != nil {
		return nil, err
	}
	defer planner.Close()
	changed, err := frontend.Lock(ctx, c.log, planner, s, in.Update)
	return &lockOutput{changed}, err
}
