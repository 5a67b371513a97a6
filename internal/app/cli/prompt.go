package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/fnpipe/fnpipe/internal/app/console"
)

// prompter asks questions on a terminal.
type prompter struct {
	in  *bufio.Reader
	out io.Writer
}

// prompter returns nil unless someone can see a question and answer it.
func (a *app) prompter() *prompter {
	in, isFile := a.stdin.(*os.File)
	if !isFile || !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return &prompter{bufio.NewReader(in), os.Stderr}
}

// ask returns a line, or usual if that is empty.
func (p *prompter) ask(ctx context.Context, question, usual string) (string, error) {
	fmt.Fprint(p.out, console.Plain(fmt.Sprintf("%s [%s]: ", question, usual)))
	line, err := interruptible(ctx, func() (string, error) { return p.in.ReadString('\n') })
	if err != nil {
		fmt.Fprintln(p.out)
		return "", cmp.Or(context.Cause(ctx), errInterrupted)
	}
	return cmp.Or(strings.TrimSpace(line), usual), nil
}

// choose asks until the answer is one of the choices.
func (p *prompter) choose(ctx context.Context, question string, choices []string, usual string) (string, error) {
	if !slices.Contains(choices, usual) {
		usual = choices[0]
	}
	for {
		answer, err := p.ask(ctx, fmt.Sprintf("%s (%s)", question, strings.Join(choices, ", ")), usual)
		if err != nil || slices.Contains(choices, answer) {
			return answer, err
		}
		fmt.Fprintf(p.out, "%q is none of those.\n", answer)
	}
}
