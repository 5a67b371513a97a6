package process

import (
	"slices"
	"strings"
	"sync"
)

// Log keeps the last [MaxLog] bytes written to it. It is safe for concurrent use.
type Log struct {
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	if len(l.text) > 2*MaxLog {
		l.text, l.cut = append(l.text[:0], l.text[len(l.text)-MaxLog:]...), true
	}
	return len(p), nil
}

// Bytes returns what was kept, as it was written.
func (l *Log) Bytes() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.text[max(len(l.text)-MaxLog, 0):])
}

// String returns what was kept, as valid UTF-8.
func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := string(l.text[max(len(l.text)-MaxLog, 0):])
	if l.cut || len(text) < len(l.text) {
		text = "[earlier output left out]\n" + text
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// Ending returns the last lines, each after a line break, to follow an error's text.
func (l *Log) Ending() string {
	const most = 30
	lines := strings.Split(strings.TrimSpace(l.String()), "\n")
	return strings.TrimRight("\n"+strings.Join(lines[max(0, len(lines)-most):], "\n"), "\n")
}
