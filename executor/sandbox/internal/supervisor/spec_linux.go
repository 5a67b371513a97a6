package supervisor

import (
	"errors"
	"slices"
	"strconv"
)

// Spec is all that a supervisor is told.
type Spec struct {
	Path, Dir string
	Args, Env []string
	// Seccomp is the function's filter.
	Seccomp string
	// Rlimit is the memory limit, if no cgroup holds it.
	Rlimit int64
	// Port is where the function listens, if it is a server.
	Port int64

	// Root is the image's folder. If it is empty there are no namespaces, and [LandlockFD] is open instead.
	Root string
	// Scratch is the function's temporary folder where there are no namespaces.
	Scratch string
	// Devices are the files of /dev that the function has.
	Devices []string
	// Mounts have targets with no links in them, and parents before their children.
	Mounts     []Mount
	TempSize   int64
	OwnNetwork bool
	// User, unless it is 0, makes the function a user and group other than the supervisor's.
	User int64
}

// Mount is a file or folder of this machine or, with no source, a folder in memory.
type Mount struct {
	Source, Target string
	Writable       bool
}

// Encode returns the message that starts a function.
func (s Spec) Encode() []byte {
	var c codec
	s.fields(&c)
	return c.message
}

func decode(message []byte) (s Spec, err error) {
	c := codec{message: message, reading: true}
	s.fields(&c)
	return s, c.err
}

func (s *Spec) fields(c *codec) {
	for _, text := range []*string{&s.Path, &s.Dir, &s.Seccomp, &s.Root, &s.Scratch} {
		c.text(text)
	}
	for _, number := range []*int64{&s.Rlimit, &s.Port, &s.TempSize, &s.User} {
		c.number(number)
	}
	for _, texts := range []*[]string{&s.Args, &s.Env, &s.Devices} {
		list(c, texts, c.text)
	}
	list(c, &s.Mounts, func(m *Mount) {
		c.text(&m.Source)
		c.text(&m.Target)
		c.flag(&m.Writable)
	})
	c.flag(&s.OwnNetwork)
}

// codec writes values to a message, or reads them from it. Every package that could do so is too late for this one.
type codec struct {
	message []byte
	reading bool
	err     error
}

var errMalformed = errors.New("the sandbox's spec is malformed")

// number is in decimal, with a space after it.
func (c *codec) number(n *int64) {
	if !c.reading {
		c.message = append(strconv.AppendInt(c.message, *n, 10), ' ')
		return
	}
	end := slices.Index(c.message, ' ')
	read, err := strconv.ParseInt(string(c.message[:max(end, 0)]), 10, 64)
	if err != nil {
		c.err = errMalformed
	}
	*n, c.message = read, c.message[end+1:]
}

// length goes before a text or a list.
func (c *codec) length(n int) int {
	length := int64(n)
	c.number(&length)
	if c.reading && (length < 0 || length > int64(len(c.message))) {
		c.err = errMalformed
		return 0
	}
	return int(length)
}

func (c *codec) text(text *string) {
	if n := c.length(len(*text)); c.reading {
		*text, c.message = string(c.message[:n]), c.message[n:]
	} else {
		c.message = append(c.message, *text...)
	}
}

func (c *codec) flag(flag *bool) {
	text := strconv.FormatBool(*flag)
	if c.text(&text); c.reading {
		*flag = text == "true"
	}
}

func list[T any](c *codec, items *[]T, item func(*T)) {
	if n := c.length(len(*items)); c.reading {
		*items = make([]T, n)
	}
	for i := range *items {
		item(&(*items)[i])
	}
}
