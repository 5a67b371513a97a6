package sandbox_test

import (
	"context"
	"log"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/executor/sandbox"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/plan"
)

func Example() {
	sandbox.Init() // first in main

	planner := plan.Planner{Executors: []executor.Executor{&builtin.Executor{}, &sandbox.Executor{}}}
	defer planner.Close()
	image, err := function.ByImage("registry.example.com/team/function:v1.2.0", "", "")
	if err != nil {
		log.Print(err)
		return
	}
	choices, err := planner.Plan(context.Background(), []plan.Step{{Function: image, Protocol: function.ProtocolKRM}})
	if err != nil {
		log.Print(err)
		return
	}
	log.Print(choices[0].Executor)
}
