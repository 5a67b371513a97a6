// Package relay makes the program through which fnpipe reaches a server in a container that has
// no network. The relay starts the server, and joins its own standard input and output to the server's port.
//
// It must be a static Linux program for the image's processor, whatever fnpipe was built for and
// however it was linked, and no compiler or download can be counted on. So it is assembled
// here, from some twenty system calls.
package relay

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"
)

// Linux's own values, which are the same on each of the processors.
const (
	sigKill, sigChild            = 9, 17
	inet, stream, tcp, noDelay   = 2, 1, 6, 1
	pollHangUp                   = 0x2000
	waitForAny, waitForExit      = 0, 4
	childExited                  = 1
	infoCause, infoPID, infoCode = 8, 16, 24 // offsets in a siginfo_t
	infoSize                     = 128
)

const (
	stdin, stdout, stderr = 0, 1, 2
	bufferSize            = 32 << 10
	// cannotStart is a shell's code for a command that it cannot find.
	cannotStart = 127
)

// Server is what a relay starts. Its command line is the relay's own arguments.
type Server struct {
	// Arguments is how many words that has.
	Arguments int
	// Paths are where to look for its program, in order.
	Paths []string
	// Port is where it listens on 127.0.0.1.
	Port uint16
}

// Supports reports whether there is a relay for an architecture, as Go and images name them.
func Supports(architecture string) bool { return processorFor(architecture) != nil }

// Program returns the relay's executable file. It exits as the server does, and kills the
// server once standard input closes. So a container ends however fnpipe dies.
func Program(architecture string, server Server) ([]byte, error) {
	cpu := processorFor(architecture)
	if cpu == nil {
		return nil, fmt.Errorf("fnpipe has no relay for %s images", architecture)
	}
	a := &assembler{processor: cpu}
	return a.link(slices.Concat(
		a.fork(serverPID, a.become(server)),
		a.fork(carrierPID, a.connect(server.Port), a.fork(result, a.copy(socket, number(stdout))), a.copy(number(stdin), socket)),
		a.supervise(),
	)), nil
}

// fork runs the body in a new process, whose ID the parent gets in pid.
func (a *assembler) fork(pid variable, body ...code) code {
	return slices.Concat(
		a.call(pid, sysClone, number(sigChild)),
		a.when(pid, less, number(0), a.exit(number(cannotStart))),
		a.when(pid, equal, number(0), slices.Concat(body...), a.exit(number(0))),
	)
}

func (a *assembler) exit(status operand) code { return a.call(result, sysExit, status) }

// become executes the server, with no input and with all its output on standard error.
func (a *assembler) become(server Server) code {
	// A process starts with a word for each of: the count of arguments, each argument, nil, and each variable.
	arguments, environment := sum{stack, 8 * 2}, sum{stack, uint32(8 * (3 + server.Arguments))}
	steps := slices.Concat(
		a.call(result, sysClose, number(stdin)),
		a.call(result, sysOpenAt, number(0), a.text("/dev/null")),
		a.call(result, sysDup3, number(stderr), number(stdout)),
	)
	for _, path := range server.Paths {
		steps = append(steps, a.call(result, sysExecve, a.text(path), arguments, environment)...)
	}
	complaint := fmt.Sprintf("the image has no program that can run at any of %q\n", server.Paths)
	return slices.Concat(steps, a.call(result, sysWrite, number(stderr), a.text(complaint), number(len(complaint))), a.exit(number(cannotStart)))
}

// connect tries until the server listens, and exits if standard input closes first.
func (a *assembler) connect(port uint16) code {
	address := [16]byte{inet, 0, byte(port >> 8), byte(port), 127, 0, 0, 1}
	watched := struct {
		fd        int32
		events, _ int16
	}{fd: stdin, events: pollHangUp}
	return slices.Concat(
		a.repeatWhile(count, notEqual, number(0),
			a.call(socket, sysSocket, number(inet), number(stream)),
			a.call(count, sysConnect, socket, a.data(address), number(len(address))),
			a.when(count, notEqual, number(0),
				a.call(result, sysClose, socket),
				a.call(result, sysPpoll, a.data(watched), number(1), a.duration(0)),
				a.when(result, greater, number(0), a.exit(number(0))),
				a.call(result, sysNanosleep, a.duration(10*time.Millisecond)),
			),
		),
		a.call(result, sysSetsockopt, socket, number(tcp), number(noDelay), a.data(int32(1)), number(binary.Size(int32(1)))),
	)
}

// copy exits when either side has closed.
func (a *assembler) copy(from, to operand) code {
	buffer := a.data(make([]byte, bufferSize))
	return a.forever(
		a.call(count, sysRead, from, buffer, number(bufferSize)),
		a.when(count, notGreater, number(0), a.exit(number(0))),
		a.set(position, buffer),
		a.repeatWhile(count, greater, number(0),
			a.call(result, sysWrite, to, position, count),
			a.when(result, notGreater, number(0), a.exit(number(0))),
			a.increase(position, result),
			a.decrease(count, result),
		),
	)
}

// supervise collects children, as a container's first process must, until the server is one of them.
func (a *assembler) supervise() code {
	info := a.data(make([]byte, infoSize))
	return a.forever(
		a.call(result, sysWaitid, number(waitForAny), number(0), info, number(waitForExit)),
		a.read(count, info+infoPID),
		a.when(count, equal, serverPID,
			a.read(result, info+infoCause),
			a.read(count, info+infoCode),
			a.when(result, equal, number(childExited), a.exit(count)),
			a.exit(sum{count, 128}), // as a shell tells of a signal
		),
		a.when(count, equal, carrierPID,
			a.call(result, sysNanosleep, a.duration(100*time.Millisecond)), // a server that is crashing may finish, and give its own code
			a.call(result, sysKill, serverPID, number(sigKill)),
		),
	)
}
