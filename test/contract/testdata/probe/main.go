// Command probe is a function of both protocols. Its config says what to try,
// and it reports what happened. Given a builtin's config, it runs that builtin.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/patchandtransform"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/starlark"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

func main() {
	log.SetFlags(0)
	serve, address, linger := flag.Bool("insecure", false, ""), flag.String("address", "127.0.0.1:9443", ""), flag.String("linger", "", "")
	switch flag.Parse(); {
	case *linger != "":
		time.Sleep(5 * time.Minute)
	case *serve:
		listener, err := net.Listen("tcp", *address)
		check(err)
		check(xfnrpc.Serve(context.Background(), listener, function.CompositionFunc(compose), nil, xfnrpc.DefaultMaxMessage))
	default:
		filter()
	}
}

func filter() {
	input, err := io.ReadAll(os.Stdin)
	check(err)
	list, err := yamltree.ParseValue(string(input))
	check(err)
	config := list.Get("functionConfig")
	if config.Get("kind").Text() == "StarlarkRun" {
		runStarlark(string(input))
		return
	}
	action, severity, code := config.Get("data", "try").Text(), "info", 0
	if action == "fail" {
		severity, code = "error", 3
	}
	outcome := try(action)
	log.Printf("probe: first line\nprobe: ünïcode")
	output := strings.ReplaceAll(string(input), "colour: red", "colour: blue")
	fmt.Printf("%sresults:\n- severity: %s\n  message: %q\n", output, severity, outcome)
	os.Exit(code)
}

func runStarlark(input string) {
	stream, err := resource.ReadStream("input", strings.NewReader(input))
	check(err)
	list := &function.ResourceList{Items: stream.Resources, Config: stream.Config}
	err = starlark.Definition.KRM("v0.5.5").Process(context.Background(), list)
	fmt.Fprint(os.Stderr, list.Stderr)
	check(err)
	_, err = os.Stdout.Write(yamltree.Encode(resource.Wrapped(list.Items, nil)))
	check(err)
}

var calls atomic.Int64

func compose(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	input := req.GetInput().AsMap()
	if input["kind"] == "Resources" {
		releases := patchandtransform.Definition.Releases
		return patchandtransform.Definition.Composition(releases[len(releases)-1]).RunFunction(ctx, req)
	}
	action, _ := input["try"].(string)
	rsp := &fnv1.RunFunctionResponse{Meta: &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag()}}
	if action == "fail" {
		rsp.Results = []*fnv1.Result{{Severity: fnv1.Severity_SEVERITY_FATAL, Message: "it failed"}}
		return rsp, nil
	}
	name := req.GetObserved().GetComposite().GetResource().GetFields()["metadata"].GetStructValue().GetFields()["name"].GetStringValue()
	if victim, ok := strings.CutPrefix(action, "exit-for "); ok {
		action = "echo served " + name
		if name == victim {
			action = "exit 1"
		}
	}
	report, err := structpb.NewStruct(map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "report-" + name},
		"data": map[string]any{"outcome": try(action)},
	})
	rsp.Desired = &fnv1.State{Resources: map[string]*fnv1.Resource{"report": {Resource: report}}}
	return rsp, err
}

// try does each action of a list that ";" separates, and returns their outcomes likewise.
func try(actions string) string {
	var outcomes []string
	for action := range strings.SplitSeq(actions, ";") {
		verb, object, _ := strings.Cut(action, " ")
		outcome, err := do(verb, object)
		if err != nil {
			outcome = "refused"
		}
		outcomes = append(outcomes, cmp.Or(outcome, "done"))
	}
	return strings.Join(outcomes, ";")
}

func do(verb, object string) (string, error) {
	switch verb {
	case "exit":
		log.Print("probe: leaving")
		os.Exit(len(object))
	case "babble":
		fmt.Println("not: [yaml")
		os.Exit(0)
	case "echo":
		return object, nil
	case "count":
		return fmt.Sprint("call ", calls.Add(1)), nil
	case "uid":
		return fmt.Sprint(os.Getuid()), nil
	case "cwd":
		return os.Getwd()
	case "args":
		return strings.Join(flag.Args(), " "), nil
	case "env":
		return cmp.Or(os.Getenv(object), "unset"), nil
	case "read":
		text, err := os.ReadFile(os.ExpandEnv(object))
		return strings.TrimSpace(string(text)), err
	case "write":
		return "", os.WriteFile(os.ExpandEnv(object), []byte("written"), 0o666)
	case "chmod":
		return "", os.Chmod(object, 0o666)
	case "tcp", "udp", "unix":
		conn, err := net.DialTimeout(verb, object, time.Second)
		if err == nil {
			_, err = conn.Write([]byte("hello"))
		}
		return "", err
	case "status":
		text, err := os.ReadFile("/proc/self/status")
		_, rest, _ := strings.Cut(string(text), object+":\t")
		value, _, _ := strings.Cut(rest, "\n")
		return value, err
	case "namespace":
		cmd := exec.Command(self(), "--help")
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER}
		return "", cmd.Start()
	case "eat":
		var hoard [][]byte
		for range 32 {
			hoard = append(hoard, []byte(strings.Repeat("x", 8<<20)))
		}
		return fmt.Sprint(len(hoard)), nil
	case "spawn", "hang":
		return "", spawn(object, verb == "hang")
	}
	return "", nil
}

// spawn leaves a child that the test can find by its argument, in a session of its own if it may.
func spawn(marker string, hang bool) error {
	cmd := exec.Command(self(), "--linger="+marker)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err := cmd.Start()
	if err != nil {
		err = exec.Command(self(), "--linger="+marker).Start()
	}
	if hang {
		time.Sleep(5 * time.Minute)
	}
	return err
}

func self() string {
	path, _ := os.Executable()
	return cmp.Or(path, os.Args[0])
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
