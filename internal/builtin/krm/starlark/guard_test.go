package starlark

import (
	"fmt"
	"testing"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

func TestGuardsChangeNoResult(t *testing.T) {
	for _, source := range []string{
		"x = [2 * 3 % 4 + 1, 2.5 * 2, 7 % -3, 2 * 'ab', (1,) * 2, 'a' * -1, b'a' * 2, 1 + 2 * 3]",
		"x = ['%s-%d' % ('a', 1), '%(k)s' % {'k': [1]}, '%r' % [1], '{0}{k}'.format(1, k = 2)]",
		"a = [1]\nb = a\na += a\na *= 2\nb.extend(b)\nx = [a, b]",
		"calls = []\ndef key():\n  calls.append(1)\n  return 'k'\nd = {'k': 7}\nd[key()] %= 4\nd[key()] *= 2\nx = [d, calls]",
		"def f(a, *rest, k = 2 * 2, **more): return [a * k, rest, more]\nx = f(*[1, 2], **{'z': 3})",
		"x = ['-'.join([s + s for s in 'a b'.split() if len(s) % 2]), 'aa'.replace('a', 'b', 1), list('ab'.elems()), zip([1], [2], [3])]",
		"x = [getattr('a', 'upper')(), getattr('a', 'nothing', 1), repr('a'), str(1 << 70), (lambda y: y * y)(1 << 70)]",
		"i = 0\nwhile i * i < 9: i += 1\nx = i",
		"x = {} * 2", "x = 1 % 0", "x = '%d' % 'a'", "x = 'a' + None", "x = [].join([])", "x = {}.split()", "x = getattr([], 'nothing')", "x = ''.join([1])",
	} {
		run := func(guarded bool) string {
			file, err := (&syntax.FileOptions{While: true, TopLevelControl: true, GlobalReassign: true}).Parse("f", source, 0)
			if err != nil {
				t.Fatal(err)
			}
			var predeclared starlark.StringDict
			if guarded {
				plantGuards(file)
				predeclared = guards()
			}
			program, err := starlark.FileProgram(file, predeclared.Has)
			if err != nil {
				t.Fatal(err)
			}
			globals, err := program.Init(&starlark.Thread{}, predeclared)
			return fmt.Sprint(globals["x"], withTrace(err, syntax.Position.String))
		}
		if got, want := run(true), run(false); got != want {
			t.Errorf("%s\ngives %s\n want %s", source, got, want)
		}
	}
}
