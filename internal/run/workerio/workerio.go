// Package workerio is how a worker and its parent talk. The worker first names its protocol, and
// then answers each batch of requests with as many answers. A batch is its count and then its
// messages, and a message is its length and then its bytes.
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

const (
	// MaxMessage is the size in bytes of the longest request or answer.
	MaxMessage = 256 << 20
	// MaxBatch is how many requests may be sent at once.
	MaxBatch = 16
)

// ErrTooLong is the error for a message of more than [MaxMessage] bytes.
var ErrTooLong = fmt.Errorf("a worker's message is over %d MiB", MaxMessage>>20)

// Write sends a batch.
func Write(w io.Writer, batch ...[]byte) error {
	size := 4
	for _, message := range batch {
		if len(message) > MaxMessage {
			return ErrTooLong
		}
		size += 4 + len(message)
	}
	framed := binary.BigEndian.AppendUint32(make([]byte, 0, size), uint32(len(batch)))
	for _, message := range batch {
		framed = appendMessage(framed, message)
	}
	_, err := w.Write(framed)
	return err
}

// Read receives a batch, or gives [ErrTooLong] if it has more than maxSize bytes in all.
func Read(r *bufio.Reader, maxSize int) ([][]byte, error) {
	count, err := readNumber(r, MaxBatch)
	if err != nil {
		return nil, err
	}
	batch, left := make([][]byte, count), min(maxSize, MaxMessage)
	for i := range batch {
		if batch[i], err = ReadMessage(r, left); err != nil {
			return nil, err
		}
		left -= len(batch[i])
	}
	return batch, nil
}

// ReadMessage receives one message of at most maxSize bytes, such as the name of the protocol.
func ReadMessage(r *bufio.Reader, maxSize int) ([]byte, error) {
	size, err := readNumber(r, maxSize)
	if err != nil {
		return nil, err
	}
	message := make([]byte, size)
	_, err = io.ReadFull(r, message)
	return message, err
}

func readNumber(r io.Reader, most int) (int, error) {
	var number uint32
	if err := binary.Read(r, binary.BigEndian, &number); err != nil {
		return 0, err
	} else if int64(number) > int64(most) {
		return 0, ErrTooLong
	}
	return int(number), nil
}

func appendMessage(framed, message []byte) []byte {
	return append(binary.BigEndian.AppendUint32(framed, uint32(len(message))), message...)
}

// Serve is a worker's main loop, and calls answer on the caller's goroutine. It returns when
// the input ends, which means that the parent has. If that is during an answer, it calls exit.
func Serve(in io.Reader, out io.Writer, protocol string, answer func(request []byte) []byte, exit func()) error {
	signal.Ignore(os.Interrupt, syscall.SIGTERM) // what the whole process group gets is the parent's to act on
	if _, err := out.Write(appendMessage(nil, []byte(protocol))); err != nil {
		return err
	}
	for reader := bufio.NewReader(in); ; {
		batch, err := Read(reader, MaxMessage)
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
		for i, request := range batch {
			batch[i] = answer(request)
		}
		if err := Write(out, batch...); err != nil {
			return err
		}
		watching.Wait()
	}
}
