// Package console writes messages and, on a terminal, a progress bar below them.
package console

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"
)

// Colour is an ANSI colour code.
type Colour string

// The colours in use.
const (
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
	Faint  Colour = "2"
)

const (
	barDelay    = 400 * time.Millisecond // quick work shows no bar
	barInterval = 100 * time.Millisecond
	barWidth    = 24
)

// Console is safe for concurrent use.
type Console struct {
	out              io.Writer
	terminal, colour bool
	started          time.Time

	mu       sync.Mutex
	label    string
	fraction float64 // negative if unknown
	redraw   *time.Timer
	drawn    bool
}

// New returns a console that writes to out.
func New(out io.Writer) *Console {
	return &Console{out: out, terminal: IsTerminal(out), colour: WantsColour(out), started: time.Now()}
}

// Like returns a console with c's colours and no bar, for text that is to be written to c later.
func (c *Console) Like(out io.Writer) *Console { return &Console{out: out, colour: c.colour} }

// IsTerminal reports whether a stream is a terminal that can move its cursor.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// WantsColour reports whether w is a terminal whose user has not set NO_COLOR.
func WantsColour(w io.Writer) bool { return IsTerminal(w) && os.Getenv("NO_COLOR") == "" }

// Paint returns text in a colour, if the console shows colours.
func (c *Console) Paint(colour Colour, text string) string {
	if !c.colour {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// Plain makes text from a package or a function unable to control the terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return unicode.ReplacementChar
		default:
			return r
		}
	}, text)
}

// Write writes whole lines above the bar.
func (c *Console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clearBar()
	return c.out.Write(p)
}

// Printf writes a line.
func (c *Console) Printf(format string, args ...any) { _, _ = fmt.Fprintf(c, format+"\n", args...) }

// Warnf writes a warning, which cannot control the terminal.
func (c *Console) Warnf(format string, args ...any) {
	c.Printf("%s %s", c.Paint(Yellow, "warning:"), Plain(fmt.Sprintf(format, args...)))
}

// Errorf is [Console.Warnf] for an error.
func (c *Console) Errorf(format string, args ...any) {
	c.Printf("%s %s", c.Paint(Red, "error:"), Plain(fmt.Sprintf(format, args...)))
}

// Progress says what is under way, and how many of its parts are done.
func (c *Console) Progress(label string, done, total int) {
	c.show(fmt.Sprintf("%d/%d %s", done, total, label), int64(done), int64(total))
}

// Transfer says how many bytes of a download have arrived. total is 0 or less if it is not known.
func (c *Console) Transfer(label string, done, total int64) {
	amount := fmt.Sprintf("%.1f", float64(done)/(1<<20))
	if total > 0 {
		amount += fmt.Sprintf("/%.1f", float64(total)/(1<<20))
	}
	c.show(amount+" MiB "+label, done, total)
}

// Busy says what is under way, where its length is not known.
func (c *Console) Busy(label string) {
	firstLine, _, _ := strings.Cut(label, "\n")
	c.show(firstLine, 0, 0)
}

func (c *Console) show(label string, done, total int64) {
	if !c.terminal {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.label, c.fraction = strings.Join(strings.Fields(Plain(label)), " "), -1
	if total > 0 {
		c.fraction = min(float64(done)/float64(total), 1)
	}
	if c.redraw == nil {
		c.redraw = time.AfterFunc(max(barDelay-time.Since(c.started), barInterval), c.draw)
	}
}

// Idle takes the bar away.
func (c *Console) Idle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.redraw != nil {
		c.redraw.Stop()
		c.redraw = nil
	}
	c.clearBar()
}

func (c *Console) draw() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.redraw == nil {
		return
	}
	elapsed := time.Since(c.started)
	bar := strings.Repeat("=", int(max(c.fraction, 0)*barWidth))
	if c.fraction < 0 {
		bar = strings.Repeat(" ", int(elapsed/barInterval)%(barWidth-2)) + "==="
	}
	// With wrapping off, a long label cannot spill onto a second line.
	_, _ = fmt.Fprintf(c.out, "\r\x1b[K\x1b[?7l[%-*s] %ds %s\x1b[?7h", barWidth, bar, int(elapsed.Seconds()), c.label)
	c.drawn = true
	c.redraw.Reset(barInterval)
}

func (c *Console) clearBar() {
	if c.drawn {
		_, _ = io.WriteString(c.out, "\r\x1b[K")
		c.drawn = false
	}
}
