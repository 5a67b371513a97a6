package xfnrpc

import (
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// maxAddedParts bounds the memory of a decoded response, at about 100 bytes for each message in it.
// A key and its value are two messages.
const maxAddedParts = 1_000_000

// DecodeResponse is how a server reads a function's answer to a request. It refuses one that
// would take far more memory than the request does, before it has taken any.
func DecodeResponse(req *fnv1.RunFunctionRequest, encoded []byte) (*fnv1.RunFunctionResponse, error) {
	rsp := &fnv1.RunFunctionResponse{}
	const leastBytes = 2 // of a message
	if len(encoded) > leastBytes*maxAddedParts {
		sent, err := proto.Marshal(req)
		if err != nil {
			return nil, err
		}
		if parts(encoded, rsp.ProtoReflect().Descriptor(), 0) > maxAddedParts+parts(sent, req.ProtoReflect().Descriptor(), 0) {
			return nil, fmt.Errorf("the function's output is over the limit of %d keys and values more than its input", maxAddedParts)
		}
	}
	if err := proto.Unmarshal(encoded, rsp); err != nil {
		return nil, fmt.Errorf("the function's answer is not a RunFunctionResponse: %w", err)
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
