package xfnrpc

import (
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A decoded message takes about 100 bytes for each message in it, and a key and its value are two.
const (
	maxParts = 10_000_000
	// maxAddedParts is how many more than its request a response may have in a server.
	maxAddedParts = 1_000_000
	// leastBytes is the size of the smallest message within another.
	leastBytes = 2
)

// Decode is [proto.Unmarshal], but refuses a message of too many parts before it has taken their memory.
func Decode(encoded []byte, into proto.Message) error {
	message := into.ProtoReflect().Descriptor()
	if len(encoded) > leastBytes*maxParts && parts(encoded, message, 0) > maxParts {
		return fmt.Errorf("the %s is over the limit of %d keys and values", message.Name(), maxParts)
	}
	if err := proto.Unmarshal(encoded, into); err != nil {
		return fmt.Errorf("the message is not a %s: %w", message.Name(), err)
	}
	return nil
}

// DecodeResponse is how a server reads a function's answer to a request. It refuses one that
// would take far more memory than the request does, before it has taken any.
func DecodeResponse(req *fnv1.RunFunctionRequest, encoded []byte) (*fnv1.RunFunctionResponse, error) {
	rsp := &fnv1.RunFunctionResponse{}
	if len(encoded) > leastBytes*maxAddedParts {
		sent, err := proto.Marshal(req)
		if err != nil {
			return nil, err
		}
		if parts(encoded, rsp.ProtoReflect().Descriptor(), 0) > maxAddedParts+parts(sent, req.ProtoReflect().Descriptor(), 0) {
			return nil, fmt.Errorf("the function's output is over the limit of %d keys and values more than its input", maxAddedParts)
		}
	}
	if err := Decode(encoded, rsp); err != nil {
		return nil, err
	}
	return rsp, nil
}

// parts counts the messages within an encoded one. It stops where decoding would fail.
func parts(encoded []byte, message protoreflect.MessageDescriptor, depth int) (count int) {
	for len(encoded) > 0 && depth < protowire.DefaultRecursionLimit*2 {
		number, wireType, length := protowire.ConsumeField(encoded)
		if length < 0 {
			break
		}
		if field := message.Fields().ByNumber(number); wireType == protowire.BytesType && field != nil && field.Message() != nil {
			_, _, tag := protowire.ConsumeTag(encoded)
			inner, _ := protowire.ConsumeBytes(encoded[tag:])
			count += 1 + parts(inner, field.Message(), depth+1)
		}
		encoded = encoded[length:]
	}
	return count
}
