//go:build templates && linux

package templates_test

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
)

// The project has only the lines of go.mod and go.sum that the package event needs.
func TestGoEventSignatures(t *testing.T) {
	t.Parallel()
	dir := create(t, "go", "cloudevents")
	const source = `package function
import ("context"; "errors"; "fmt"; "github.com/cloudevents/sdk-go/v2/event")
var _, _ = context.TODO, errors.New
func reply(e event.Event) *event.Event { e.SetType("got." + e.Type()); return &e }
func Handle(%s) %s { fmt.Println("called"); %s }
`
	for _, parameters := range []string{"", "context.Context", "e event.Event", "_ context.Context, e event.Event"} {
		for _, shape := range []struct{ results, body, want string }{
			{"", "", "status 200"},
			{"error", `return errors.New("no luck")`, "status 500"},
			{"*event.Event", "return reply(e)", "ce-type: got.test"},
			{"(*event.Event, error)", "return reply(e), nil", "ce-type: got.test"},
		} {
			if strings.Contains(shape.results, "Event") && !strings.Contains(parameters, "Event") {
				continue
			}
			t.Run(fmt.Sprintf("(%s) %s", parameters, shape.results), func(t *testing.T) {
				write(t, dir, "function.go", fmt.Sprintf(source, parameters, shape.results, shape.body))
				running := host(t, dir)
				contains(t, running.call(t, "/", ping, asEvent...), shape.want)
				running.stop(t)
				contains(t, running.log.String(), "called")
			})
		}
	}
}

func TestGoEventBinding(t *testing.T) {
	t.Parallel()
	dir := create(t, "go", "cloudevents")
	write(t, dir, "function.go", `package function
import (
	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/cloudevents/sdk-go/v2/protocol"
)
func Handle(e event.Event) (*event.Event, protocol.Result) {
	switch e.Type() {
	case "empty":
		return &event.Event{}, nil
	case "nack":
		return nil, protocol.ResultNACK
	case "decode":
		return nil, e.DataAs(new(struct{ Message string }))
	}
	return &e, protocol.ResultACK
}`)
	run(t, dir, "go", "mod", "tidy")
	running := host(t, dir)
	with := func(headers ...string) []string { return append(asEvent[:len(asEvent):len(asEvent)], headers...) }
	structured := []string{"Content-Type", "application/cloudevents+json; charset=utf-8"}

	contains(t, running.call(t, "/", "\x00\xff", with("Content-Type", "image/png", "Ce-Tenant", `a "b" 50%`)...),
		"status 200", "content-type: image/png", `ce-tenant: a "b" 50%`, "ce-id: 1", "\n\x00\xff")
	contains(t, running.call(t, "/", `{"specversion":"1.0","id":"7","source":"s","type":"t","count":3,"datacontenttype":"application/json","data":`+ping+`}`, structured...),
		"status 200", "ce-id: 7", "ce-count: 3", "\n"+ping)
	contains(t, running.call(t, "/", ping, with("Ce-Type", "decode")...), "status 200")
	contains(t, running.call(t, "/", "[", with("Ce-Type", "decode")...), "status 500")
	contains(t, running.call(t, "/", ping, with("Ce-Type", "nack")...), "status 500")
	contains(t, running.call(t, "/", ping, with("Ce-Type", "empty")...), "status 500", "reply is no CloudEvent")
	for _, bad := range [][]string{asJSON, structured, with("Ce-Id", ""), with("Ce-Time", "noon")} {
		contains(t, running.call(t, "/", ping, bad...), "status 400", "no CloudEvent")
	}
	contains(t, running.call(t, "/", strings.Repeat("x", 32<<20+1), asEvent...), "status 400", "too large")
}

func TestNodeModules(t *testing.T) {
	t.Parallel()
	need(t, "node", "npm")
	dir := create(t, "node", "http")
	stamp := filepath.Join(dir, ".func/toolchain/host/app/node_modules/untouched")
	for name, source := range map[string]string{
		"a bare function": `module.exports = () => 'pong';`,
		"an object":       `const f = { handle: () => 'pong' }; module.exports = f;`,
		"compiled ESM":    `exports.__esModule = true; exports.default = () => 'pong';`,
	} {
		t.Run(name, func(t *testing.T) {
			write(t, dir, "index.js", source)
			running := host(t, dir)
			running.listensOnlyThere(t)
			contains(t, running.call(t, "/", ""), "pong")
		})
		if _, err := os.Stat(stamp); err != nil {
			if _, marked := os.Stat(dir + "/marked"); marked == nil {
				t.Error("a change of code installed the dependencies again")
			}
			write(t, dir, "marked", "")
			check(t, os.WriteFile(stamp, nil, 0o644))
		}
	}

	manifest, err := os.ReadFile(dir + "/package.json")
	check(t, err)
	write(t, dir, "package.json", strings.Replace(string(manifest), "faas-js-runtime index.js", "FUNC_BODY_LIMIT=9 faas-js-runtime --include-raw lib/f.mjs", 1))
	write(t, dir, "lib/f.mjs", `let state = 'new';
export const init = async () => { state = 'started'; };
export const readiness = (_, reply) => reply.code(503).send(state);
export const shutdown = () => console.log('stopped');
export async function handle(context) {
  process.kill(process.pid, 'SIGTERM');
  await new Promise((resolve) => setTimeout(resolve, 200));
  return 'raw ' + context.rawBody;
}`)
	running := host(t, dir)
	if _, err := os.Stat(stamp); err == nil {
		t.Error("a change of package.json did not install the dependencies again")
	}
	contains(t, running.call(t, "/health/readiness", ""), "status 503", "started")
	contains(t, running.call(t, "/", ping, asJSON...), "status 413")
	contains(t, running.call(t, "/", "[ 1 ]", asJSON...), "raw [ 1 ]")
	select {
	case <-running.exited:
	case <-time.After(time.Minute):
	}
	contains(t, running.log.String(), "stopped")
}

// As in func's templates, nothing in the project names func-python.
func TestPythonHandle(t *testing.T) {
	t.Parallel()
	need(t, "python3")
	dir := create(t, "python", "http")
	check(t, os.RemoveAll(dir+"/function"))
	write(t, dir, "pyproject.toml", "[project]\nname = 'function'\ndependencies = []\n")
	write(t, dir, "src/function/__init__.py", `async def handle(scope, receive, send):
    if scope["path"] == "/fail":
        raise KeyError("nope")
    await send({"type": "http.response.start", "status": 201, "headers": []})
    await send({"type": "http.response.body", "body": b"pong"})
`)
	running := host(t, dir)
	running.listensOnlyThere(t)
	contains(t, running.call(t, "/", ""), "status 201", "pong")
	if reply := running.call(t, "/fail", ""); !strings.Contains(reply, "status 500") || strings.Contains(reply, "Traceback") {
		t.Errorf("the client was sent:\n%s", reply)
	}
	running.stop(t)
	contains(t, running.log.String(), `__init__.py", line 3, in handle`, "KeyError: 'nope'")
	if _, err := os.Stat(dir + "/src/function/__pycache__"); err == nil {
		t.Error("running wrote into the source")
	}
}

// This follows Stage's folder as the builders' scripts do, with this machine's tools.
func TestPythonStage(t *testing.T) {
	t.Parallel()
	need(t, "python3")
	language, source := open(t, create(t, "python", "http"))
	dir, venv, address := t.TempDir(), t.TempDir(), freeAddress(t)
	_, err := language.Stage(t.Context(), source, dir)
	check(t, err)
	run(t, dir, "python3", "-m", "venv", "--without-pip", venv)
	run(t, dir, "python3", "-m", "pip", "--python", venv+"/bin/python", "install", "--no-compile", "-r", "requirements.txt")
	env := []string{"PATH=" + venv + "/bin", "LISTEN_ADDRESS=" + address}
	running := start(t, &toolchain.Command{Args: []string{dir + "/app.sh"}, Dir: dir, Env: env}, address)
	contains(t, running.call(t, "/", "ping"), `"received":"ping"`)
}

// A panic's message holds its file's path, and a build script's output lies in the target folder.
func TestSlowRustIsStaticAndNamesNoFolder(t *testing.T) {
	t.Parallel()
	need(t, "cargo")
	var dirs []string
	for range 2 {
		dir := create(t, "rust", "http")
		check(t, os.Remove(dir+"/Cargo.lock"))
		write(t, dir, "Cargo.toml", "[package]\nname = 'other'\nedition = '2021'\n[dependencies]\nitoa = '1'\n")
		write(t, dir, "build.rs", `fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "fn made() -> &'static str { file!() }").unwrap() }`)
		write(t, dir, "src/main.rs", `include!(concat!(env!("OUT_DIR"), "/made.rs"));
fn main() { println!("{} {}", made(), itoa::Buffer::new().format(7)) }`)
		dirs = append(dirs, dir)
	}
	program := assembleTwice(t, dirs[0], dirs[1])
	contains(t, run(t, ".", program.command().Args...), "/made.rs 7")
	file, err := elf.Open(program.command().Args[0])
	check(t, err)
	defer file.Close()
	if program.Base != "" || file.Section(".interp") != nil {
		t.Errorf("the program is not static; its base is %q", program.Base)
	}
}
