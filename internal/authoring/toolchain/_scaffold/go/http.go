//go:build go1.21

package main

import (
	"context"
	"fmt"
	"net/http"
)

func adapt(handle any) (http.HandlerFunc, error) {
	switch handle := handle.(type) {
	case func(http.ResponseWriter, *http.Request):
		return handle, nil
	case func(context.Context, http.ResponseWriter, *http.Request):
		return func(w http.ResponseWriter, r *http.Request) { handle(r.Context(), w, r) }, nil
	}
	return nil, fmt.Errorf("the function's Handle is a %T, but must be a func(http.ResponseWriter, *http.Request), unless func.yaml has `invoke: cloudevent`", handle)
}
