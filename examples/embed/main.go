// Command embed is a server that evaluates functions as Porch does. It embeds
// fnpipe's planner, with the builtins and an executor of its own.
//
//	go run ./examples/embed &
//	go run ./cmd/fnpipe source examples/shop | curl --data-binary @- 'localhost:8080/evaluate/require-team?tag=v1'
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const maxRequest = 16 << 20

func main() {
	address := flag.String("address", "127.0.0.1:8080", "where to listen")
	flag.Parse()
	server := &http.Server{Addr: *address, Handler: newHandler(), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

func newHandler() http.Handler {
	planner := &plan.Planner{Executors: []executor.Executor{
		&builtin.Executor{},
		policies{{id: "require-team", version: "v1.2.0", check: requireTeam}},
	}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /evaluate/{function}", func(w http.ResponseWriter, r *http.Request) {
		if status, err := evaluate(planner, w, r); err != nil {
			http.Error(w, err.Error(), status)
		}
	})
	return http.MaxBytesHandler(mux, maxRequest)
}

// evaluate runs one function over the ResourceList in a request's body.
func evaluate(planner *plan.Planner, w http.ResponseWriter, r *http.Request) (status int, err error) {
	step, err := render.NewStep(kpt.Step{Function: r.PathValue("function"), Tag: r.URL.Query().Get("tag")}, function.KRMCatalog)
	if err != nil {
		return http.StatusBadRequest, err
	}
	choices, err := planner.Plan(r.Context(), []plan.Step{step.Step})
	if err != nil {
		return http.StatusNotFound, err
	}
	input, err := resource.ReadStream("the request", r.Body)
	if err != nil {
		return http.StatusBadRequest, err
	}
	step.Config = input.Config

	output, report := render.Eval(r.Context(), step, choices[0], input.Resources)
	if err := report.Failure(); err != nil {
		for _, result := range report.Results {
			err = fmt.Errorf("%w\n%s", err, result.Message)
		}
		return http.StatusUnprocessableEntity, err
	}
	w.Header().Set("Content-Type", "application/yaml")
	w.Header().Set("Ran", choices[0].Version()+" in "+choices[0].Executor)
	_, _ = w.Write(yamltree.Encode(resource.Wrapped(output, nil))) // a client that has gone needs no answer
	return http.StatusOK, nil
}
