package kube

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
)

// A forwarded port is a WebSocket whose messages each start with a channel's
// number. The first two bytes on each channel repeat the port.
const (
	channelProtocol = "v4.channel.k8s.io"
	dataChannel     = 0
	portBytes       = 2
)

// The parts of a WebSocket frame's first two bytes.
const (
	finalBit, maskedBit = 0x80, 0x80
	opMask, lengthMask  = 0x0f, 0x7f

	opContinuation, opBinary = 0, 2
	opClose, opPing, opPong  = 8, 9, 10

	length16, length64 = 126, 127
	// maxFrame is far more than a kubelet sends.
	maxFrame = 16 << 20
)

// DialPod connects to a pod's port through the API server, as kubectl port-forward does.
func (c *Client) DialPod(ctx context.Context, namespace, pod string, port int) (net.Conn, error) {
	path := fmt.Sprint(Path("v1", namespace, "pods", pod, "portforward"), "?ports=", port)
	rsp, err := c.send(ctx, http.MethodGet, path, http.Header{
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Version": {"13"}, "Sec-Websocket-Protocol": {channelProtocol},
		"Sec-Websocket-Key": {base64.StdEncoding.EncodeToString([]byte(rand.Text()[:16]))},
	}, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot forward a port to the pod %s: %w", pod, err)
	}
	stream, upgraded := rsp.Body.(io.ReadWriteCloser)
	if !upgraded {
		rsp.Body.Close()
		return nil, fmt.Errorf("cannot forward a port to the pod %s: the cluster answered %s, not with a WebSocket", pod, rsp.Status)
	}
	// The pipe gives the connection its deadlines.
	near, far := net.Pipe()
	s := &socket{stream: stream}
	go func() {
		_, _ = io.Copy(s, far) // either end's failure closes both
		stream.Close()
	}()
	go func() {
		_ = s.receive(far)
		far.Close()
	}()
	return near, nil
}

type socket struct {
	stream  io.ReadWriteCloser
	writing sync.Mutex
}

func (s *socket) Write(data []byte) (int, error) {
	return len(data), s.send(opBinary, append([]byte{dataChannel}, data...))
}

func (s *socket) send(op byte, payload []byte) error {
	frame := []byte{finalBit | op, maskedBit}
	switch size := len(payload); {
	case size < length16:
		frame[1] |= byte(size)
	case size < 1<<16:
		frame[1] |= length16
		frame = binary.BigEndian.AppendUint16(frame, uint16(size))
	default:
		frame[1] |= length64
		frame = binary.BigEndian.AppendUint64(frame, uint64(size))
	}
	var mask [4]byte
	rand.Read(mask[:])
	for i := range payload {
		payload[i] ^= mask[i%len(mask)]
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err := s.stream.Write(append(append(frame, mask[:]...), payload...))
	return err
}

// receive copies the data channel until the socket closes or the other channel reports an error.
func (s *socket) receive(to io.Writer) error {
	reader := bufio.NewReader(s.stream)
	var channel byte
	skipped := map[byte]int{}
	for {
		op, payload, err := readFrame(reader)
		switch {
		case err != nil || op == opClose:
			return err
		case op == opPing:
			if err := s.send(opPong, payload); err != nil {
				return err
			}
			continue
		case op == opPong || len(payload) == 0:
			continue
		case op != opContinuation:
			channel, payload = payload[0], payload[1:]
		}
		skip := min(portBytes-skipped[channel], len(payload))
		skipped[channel] += skip
		if payload = payload[skip:]; len(payload) == 0 {
			continue
		}
		if channel != dataChannel {
			return fmt.Errorf("%s", payload)
		}
		if _, err := to.Write(payload); err != nil {
			return err
		}
	}
}

func readFrame(r io.Reader) (op byte, payload []byte, err error) {
	var head [2]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, nil, err
	}
	size := uint64(head[1] & lengthMask)
	if width := map[uint64]int{length16: 2, length64: 8}[size]; width > 0 {
		var long [8]byte
		if _, err := io.ReadFull(r, long[len(long)-width:]); err != nil {
			return 0, nil, err
		}
		size = binary.BigEndian.Uint64(long[:])
	}
	if size > maxFrame {
		return 0, nil, fmt.Errorf("a WebSocket frame has %d bytes", size)
	}
	payload = make([]byte, size)
	_, err = io.ReadFull(r, payload)
	return head[0] & opMask, payload, err
}
