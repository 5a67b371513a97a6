// Package workerio is how a worker and its parent talk: each message is its length and
// then its bytes. The worker first names its protocol, and then answers each request.
// The package imports little, so that a worker starts quickly.
package workerio

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
)

// MaxMessage is the size in bytes of the longest request or answer.
const MaxMessage = 256 << 20

// ErrTooLong is the error for a message of more than [MaxMessage] bytes.
var ErrTooLong = fmt.Errorf("a worker's message is over %d MiB", MaxMessage>>20)

// Write sends a message.
func Write(w io.Writer, message []byte) error {
	if len(message) > MaxMessage {
		return ErrTooLong
	}
	frame := binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(message)), uint32(len(message)))
	_, err := w.Write(append(frame, message...))
	return err
}

// Read receives a message, or gives [ErrTooLong] if it has more than maxSize bytes.
func Read(r *bufio.Reader, maxSize int) ([]byte, error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if int64(size) > int64(min(maxSize, MaxMessage)) {
		return nil, ErrTooLong
	}
	message := make([]byte, size)
	_, err := io.ReadFull(r, message)
	return message, err
}

// Serve is a worker's main loop, and calls answer on the caller's goroutine. It returns when
// the input ends, which means that the parent has. If that is during an answer, it calls exit.
func Serve(in io.Reader, out io.Writer, protocol string, answer func(request []byte) []byte, exit func()) error {
	signal.Ignore(os.Interrupt, syscall.SIGTERM) // what the whole process group gets is the parent's to act on
	if err := Write(out, []byte(protocol)); err != nil {
		return err
	}
	for reader := bufio.NewReader(in); ; {
		request, err := Read(reader, MaxMessage)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var watching sync.WaitGroup
		if runtime.GOOS != "linux" { // there the kernel ends a worker with its parent
			watching.Go(func() {
				if _, err := reader.Peek(1); err != nil {
					exit()
				}
			})
		}
		if err := Write(out, answer(request)); err != nil {
			return err
		}
		watching.Wait()
	}
}
