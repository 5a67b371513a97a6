package kube

import (
	"bytes"
	"testing"
)

// FuzzReadFrame holds that a frame is the bytes after a header, and that one cut short is an error.
func FuzzReadFrame(f *testing.F) {
	for _, data := range []string{"\x82\x02ab", "\x82\x7e\x00\x01ab", "\x82\x7f\x00\x00\x00\x00\x00\x00\x00\x01a", "\x82\x7f\xff\xff\xff\xff\xff\xff\xff\xff", "\x88\x00"} {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := bytes.NewReader(data)
		_, payload, err := readFrame(r)
		if err != nil {
			return
		}
		frame := data[:len(data)-r.Len()]
		if header := len(frame) - len(payload); header != 2 && header != 4 && header != 10 || !bytes.HasSuffix(frame, payload) {
			t.Errorf("%q has the payload %q", frame, payload)
		}
		if _, _, err := readFrame(bytes.NewReader(frame[:len(frame)-1])); err == nil {
			t.Errorf("%q is accepted without its last byte", frame)
		}
	})
}
