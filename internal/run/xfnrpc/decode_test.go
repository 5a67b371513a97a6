package xfnrpc

import (
	"bytes"
	"net"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
)

func TestAResponseMayBeOnlySoMuchLargerThanItsRequest(t *testing.T) {
	list, null := &structpb.ListValue{}, structpb.NewNullValue()
	for range maxAddedParts {
		list.Values = append(list.Values, null)
	}
	large := &structpb.Struct{Fields: map[string]*structpb.Value{"list": structpb.NewListValue(list)}}
	encoded, err := proto.Marshal(&fnv1.RunFunctionResponse{Context: large})
	if err != nil {
		t.Fatal(err)
	}
	allocations := testing.AllocsPerRun(1, func() { _, err = DecodeResponse(&fnv1.RunFunctionRequest{}, encoded) })
	if err == nil || !strings.Contains(err.Error(), "over the limit") || allocations > 100 {
		t.Errorf("after %v allocations the error is %v", allocations, err)
	}
	if _, err := DecodeResponse(&fnv1.RunFunctionRequest{Context: large}, encoded); err != nil {
		t.Errorf("passing the context through gives %v", err)
	}
}

func TestAServerRefusesADenseRequest(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = Serve(t.Context(), listener, nil, nil, DefaultMaxMessage) }()
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	req := &fnv1.RunFunctionRequest{}
	req.ProtoReflect().SetUnknown(bytes.Repeat([]byte{0x0a, 0}, maxParts+1)) // each an empty meta
	if _, err := (&Client{conn: conn}).RunFunction(t.Context(), req); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %v", err)
	}
}
