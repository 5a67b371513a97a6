// Testfn is a function that tells what it was given: over HTTP or, with the argument
// krm, as a ConfigMap. FILE names a file to show as CONTENT, and FAULT makes it fail.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
)

func given() map[string]string {
	values := map[string]string{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	if content, err := os.ReadFile(values["FILE"]); err == nil {
		values["CONTENT"] = string(content)
	}
	return values
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "krm" {
		_, _ = io.Copy(io.Discard, os.Stdin)
		item := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]string{"name": "given"}, "data": given()}
		_ = json.NewEncoder(os.Stdout).Encode(map[string]any{"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": []any{item}})
		return
	}
	fmt.Println("starting")
	if os.Getenv("FAULT") == "crash" {
		fmt.Fprintln(os.Stderr, "no database at db:5432")
		os.Exit(3)
	}
	log.Fatal(http.ListenAndServe(":8080", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if os.Getenv("FAULT") == "unhealthy" {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if !strings.HasPrefix(r.URL.Path, "/health/") {
			fmt.Println("called at", r.URL.Path)
			_ = json.NewEncoder(w).Encode(given())
		}
	})))
}
