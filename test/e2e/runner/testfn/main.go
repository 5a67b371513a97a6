// Command testfn is the function that the runner's tests put in images. Its
// first argument picks a protocol, or one of a few chores in a pod.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

func main() {
	log.SetFlags(0)
	modes := map[string]func([]string) error{"krm": krm, "composition": composition, "copy": copySelf, "collect": collect, "crash-runner": crashRunner}
	if err := modes[os.Args[1]](os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

// misbehave does what the settings "sleep" and "eat" (in MiB) ask.
func misbehave(setting func(string) string) {
	pause, _ := time.ParseDuration(setting("sleep"))
	time.Sleep(pause)
	mebibytes, _ := strconv.Atoi(setting("eat"))
	meal := make([]byte, mebibytes<<20)
	for i := 0; i < len(meal); i += 4096 {
		meal[i] = 1
	}
}

// krm labels each item with the setting "mark", and logs where it ran.
func krm(args []string) error {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	list, err := yamltree.ParseValue(string(input))
	if err != nil {
		return err
	}
	setting := func(key string) string { return list.Get("functionConfig", "data", key).Text() }
	misbehave(setting)
	host, _ := os.Hostname()
	_, noToken := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/token")
	log.Printf("host=%s greeting=%s args=%s token=%t", host, os.Getenv("GREETING"), strings.Join(args, ","), noToken == nil)
	if message := setting("fail"); message != "" {
		fmt.Printf("kind: ResourceList\nitems: []\nresults: [{severity: error, message: %q}]\n", message)
		os.Exit(7)
	}
	for i := range list.Get("items").Len() {
		labels, err := list.Edit("items").EditItem(i).EnsureMap("metadata", "labels")
		if err != nil {
			return err
		}
		labels.SetString("mark", setting("mark"))
	}
	_, err = os.Stdout.Write(yamltree.Encode(list))
	return err
}

type echo struct{}

// RunFunction answers with a result that repeats the setting "mark". An XR's spec can have settings too.
func (echo) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	spec := req.GetObserved().GetComposite().GetResource().GetFields()["spec"].GetStructValue()
	setting := func(key string) string {
		return cmp.Or(req.GetInput().GetFields()[key], spec.GetFields()[key]).GetStringValue()
	}
	misbehave(setting)
	if message := setting("crash"); message != "" {
		log.Fatal(message)
	}
	if message := setting("fail"); message != "" {
		return nil, status.Error(codes.FailedPrecondition, message)
	}
	return &fnv1.RunFunctionResponse{
		Meta: &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag()}, Desired: req.Desired,
		Results: []*fnv1.Result{{Severity: fnv1.Severity_SEVERITY_NORMAL, Message: setting("mark")}},
	}, nil
}

func composition(args []string) error {
	address, ok := strings.CutPrefix(args[len(args)-1], "--address=")
	if !ok {
		return errors.New("the last argument must be --address")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return xfnrpc.Serve(context.Background(), listener, echo{}, nil, xfnrpc.DefaultMaxMessage)
}

func copySelf(args []string) error {
	program, err := os.ReadFile("/proc/self/exe")
	return errors.Join(err, os.WriteFile(args[0], program, 0o755))
}

// collect logs each batch of traces on a line, in hexadecimal.
func collect([]string) error {
	return http.ListenAndServe(":4318", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		batch, _ := io.ReadAll(r.Body)
		log.Printf("%x", batch)
	}))
}

// crashRunner runs in a debug container of the test's own runner, and ends that with no chance to tidy up.
func crashRunner([]string) error {
	if command, _ := os.ReadFile("/proc/1/cmdline"); !strings.HasPrefix(string(command), "/fnpipe-cluster\x00runner\x00") {
		return errors.New("the first process here is not a runner")
	}
	runner, err := os.FindProcess(1)
	if err != nil {
		return err
	}
	return runner.Signal(syscall.SIGQUIT)
}
