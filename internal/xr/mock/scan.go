package mock

import (
	"regexp"
	"strings"
	"sync"

	"google.golang.org/protobuf/types/known/structpb"
)

// patterns fit Go templates, KCL and Python. Those that end in $ look at what comes before a path.
type patterns struct {
	word, step, argument, variable, lastArgument, onlySource, compared, assigned, dot *regexp.Regexp
	ofComposite, call, alias, loop, with                                              *regexp.Regexp
}

var code = sync.OnceValue(func() patterns {
	return patterns{
		word: regexp.MustCompile(`\$?\w+`),
		// .key, ?.key, ["key"], .get("key"), and [0]
		step:         regexp.MustCompile(`^\)?\??(?:\.get\(["']([^"']+)["'][^()]*\)|\.([A-Za-z_]\w*)(\()?|\[["']([^"']+)["']\]|\[(\d+)\])`),
		argument:     regexp.MustCompile(`^ +(?:"([^"]+)"|(\d+)\b)`),
		variable:     regexp.MustCompile(`^\??\[[A-Za-z_]`),
		lastArgument: regexp.MustCompile(`, *"([a-z]\w*)" *\)`),
		onlySource:   regexp.MustCompile(`^ *([$.][\w.$]* *)?(\)|\||-?\}\})`),
		compared:     regexp.MustCompile(`^\)? *(?:[=!]=)? *["'](\w+)["']`),
		assigned:     regexp.MustCompile(`^ *=[^=]`),
		dot:          regexp.MustCompile(`[ (]\.[A-Za-z_]`),

		ofComposite: regexp.MustCompile(`(?i)(xr|composite\??\.resource)\??[.\[]["']?$`),
		call:        regexp.MustCompile(`\b(index|dig|get) [^|(){}]*$`),
		alias:       regexp.MustCompile(`(\$?\w+) *:?= *[^={},]*$`),
		loop:        regexp.MustCompile(`\brange [^|(){}]*$|\bfor [\w, ]+ in \S*$`),
		with:        regexp.MustCompile(`\bwith [^|{}]*$`),
	}
})

// detailsHelper is go-templating's. The path follows its arguments.
const detailsHelper = "getComposedConnectionDetails"

// window bounds how far a pattern looks from a word, so that one long line costs no more than many.
const window = 200

// scan finds the paths that follow "status" and "connectionDetails" in a program, or a variable that
// holds a part of one. It goes by the look of the text: a path that it misses takes a mock.
func (r *Reads) scan(text string) {
	roots := map[string]*field{"status": &r.any.status, "connectionDetails": &r.any.details, "ConnectionDetails": &r.any.details, detailsHelper: &r.any.details}
	aliases, done := map[string]*field{}, 0
	computed := map[*field]bool{}
	for _, at := range code().word.FindAllStringIndex(text, -1) {
		word := text[at[0]:at[1]]
		r.words[word] = true
		root := roots[word]
		if root == nil && !strings.HasSuffix(text[:at[0]], ".") {
			root = aliases[word]
		}
		if root == nil || at[0] < done {
			continue
		}
		before, after := text[max(0, at[0]-window):at[0]], text[at[1]:min(len(text), at[1]+window)]
		before = before[strings.LastIndexByte(before, '\n')+1:]
		if code().ofComposite.MatchString(before) {
			continue
		}
		limit := at[1] + len(after)
		if word == detailsHelper {
			after = after[max(0, strings.IndexAny(after, ")}")):]
		}
		path, rest := readPath(before, after)
		if done = limit - len(rest); code().assigned.MatchString(rest) {
			continue
		}
		end := root.follow(path)
		switch alias := code().alias.FindStringSubmatch(before); {
		case code().variable.MatchString(rest):
			computed[end] = true
		case code().loop.MatchString(before) && end != roots[word]:
			end.element()
		case code().with.MatchString(before):
			end.addDotted(text[done:])
		case alias != nil:
			aliases[alias[1]] = end
		}
		if compared := code().compared.FindStringSubmatch(rest); compared != nil && end != roots[word] && soundsReady(compared[1]) {
			end.value = structpb.NewStringValue(compared[1])
		}
	}
	if len(computed) == 0 {
		return
	}
	// A key that is a helper's parameter may be the last argument of any call.
	for _, call := range code().lastArgument.FindAllStringSubmatch(text, -1) {
		for parent := range computed {
			parent.child(call[1])
		}
	}
}

// readPath returns the keys that follow a word, with "" for an index.
func readPath(before, after string) (path []string, rest string) {
	if rest = after; strings.HasSuffix(before, `"`) || strings.HasSuffix(before, "'") {
		rest = strings.TrimPrefix(strings.TrimLeft(rest, `"'`), "]")
		rest = strings.TrimPrefix(rest, ", {}") // the default of Python's get
	}
	call := code().call.FindStringSubmatch(before)
	for {
		if step := code().step.FindStringSubmatch(rest); step != nil && step[3] == "" {
			path, rest = append(path, step[1]+step[2]+step[4]), rest[len(step[0]):]
		} else if argument := code().argument.FindStringSubmatch(rest); argument != nil && call != nil {
			if call[1] == "dig" && code().onlySource.MatchString(rest[len(argument[0]):]) {
				return path, rest // That is the default.
			}
			path, rest = append(path, argument[1]), rest[len(argument[0]):]
		} else {
			return path, rest
		}
	}
}

func (f *field) follow(path []string) *field {
	for _, key := range path {
		if key == "" {
			f = f.element()
		} else {
			f = f.child(key)
		}
	}
	return f
}

// addDotted notes the paths that start at the dot, in the body of a template's "with".
func (f *field) addDotted(text string) {
	body, _, _ := strings.Cut(text[:min(len(text), 10*window)], " end ")
	for _, at := range code().dot.FindAllStringIndex(body, -1) {
		path, _ := readPath("", body[at[0]+1:])
		f.follow(path)
	}
}
