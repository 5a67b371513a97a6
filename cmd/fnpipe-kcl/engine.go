package main

import (
	"bytes"
	"errors"
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"
	"google.golang.org/protobuf/proto"
)

// engine calls the library's C interface. The module's own loader is not used,
// because it needs a home to write to, and trusts what it finds there.
type engine struct {
	service uintptr
	invoke  func(service uintptr, method string, args *byte, size uintptr, resultSize *uintptr) *byte
	free    func(result *byte, size uintptr)
	// emptyDir has nothing that an import could name.
	emptyDir string
}

func loadEngine(cacheDir string) (*engine, error) {
	library, emptyDir, err := openLibrary(cacheDir)
	if err != nil {
		return nil, fmt.Errorf("cannot load KCL's engine: %w", err)
	}
	e := &engine{emptyDir: emptyDir}
	var newService func(pluginAgent uint64) uintptr
	purego.RegisterLibFunc(&newService, library, "kcl_service_new")
	purego.RegisterLibFunc(&e.invoke, library, "kcl_service_call_with_length")
	purego.RegisterLibFunc(&e.free, library, "kcl_free")
	e.service = newService(0)
	return e, nil
}

func (e *engine) call(method string, args, result proto.Message) error {
	encoded, err := proto.Marshal(args)
	if err != nil {
		return err
	}
	var size uintptr
	answer := e.invoke(e.service, "KclService."+method, unsafe.SliceData(encoded), uintptr(len(encoded)), &size)
	if size == 0 { // it has caught a panic, and gives a C string
		for *(*byte)(unsafe.Add(unsafe.Pointer(answer), size)) != 0 {
			size++
		}
	}
	defer e.free(answer, size)
	if message, failed := bytes.CutPrefix(unsafe.Slice(answer, size), []byte("ERROR:")); failed {
		return errors.New(string(message))
	}
	return proto.Unmarshal(unsafe.Slice(answer, size), result)
}
