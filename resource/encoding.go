package resource

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf16"
)

const byteOrderMark = "\ufeff"

// encoding is how a file's text is stored, so that it can be stored that way again.
type encoding struct {
	utf16        utf16Order // nil for UTF-8
	marked       bool       // by a byte-order mark
	bareCarriage bool       // lines end in CR alone
}

type utf16Order interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// DecodeText returns a file's text as UTF-8 without a byte-order mark. It reads
// UTF-16 too, which Windows PowerShell writes.
func DecodeText(data []byte) (string, error) {
	text, _, err := decode(string(data))
	return text, err
}

// EncodeText undoes [DecodeText]: it stores a text in the way that like is stored.
func EncodeText(text string, like []byte) []byte {
	_, e, _ := decode(string(like))
	return e.encode(text)
}

func decode(data string) (text string, e encoding, err error) {
	switch {
	case len(data) > MaxFileSize:
		return "", e, errTooLarge
	case strings.HasPrefix(data, "\xff\xfe"), len(data) > 1 && data[0] != 0 && data[1] == 0:
		e.utf16 = binary.LittleEndian
	case strings.HasPrefix(data, "\xfe\xff"), len(data) > 1 && data[0] == 0 && data[1] != 0:
		e.utf16 = binary.BigEndian
	}
	if e.utf16 == nil {
		text = data
	} else {
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = e.utf16.Uint16([]byte(data[2*i : 2*i+2]))
		}
		if text = string(utf16.Decode(units)); string(e.encode(text)) != data {
			return "", e, errors.New("the text starts as UTF-16 but is not; save it as UTF-8")
		}
	}
	text, e.marked = strings.CutPrefix(text, byteOrderMark)
	if e.bareCarriage = !strings.Contains(text, "\n") && strings.Contains(text, "\r"); e.bareCarriage {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return text, e, nil
}

func (e encoding) encode(text string) []byte {
	if e.bareCarriage {
		text = strings.ReplaceAll(text, "\n", "\r")
	}
	if e.marked {
		text = byteOrderMark + text
	}
	if e.utf16 == nil {
		return []byte(text)
	}
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = e.utf16.AppendUint16(data, unit)
	}
	return data
}
