// Command echo is a worker that does what its request says, and answers with its process ID and the outcome.
package main

import (
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/internal/run/workerio"
)

var kept [][]byte

func main() {
	answer := func(request []byte) []byte {
		verb, argument, _ := strings.Cut(string(request), " ")
		return fmt.Appendf(nil, "%d %v", os.Getpid(), do(verb, argument))
	}
	if err := workerio.Serve(os.Stdin, os.Stdout, "echo 1", answer, func() { os.Exit(0) }); err != nil {
		os.Exit(1)
	}
}

func do(verb, argument string) any {
	switch verb {
	case "crash":
		fmt.Fprintln(os.Stderr, "last words")
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	case "leak":
		kept = append(kept, []byte(strings.Repeat("x", 10<<20)))
	case "hog":
		for range 64 {
			kept = append(kept, make([]byte, 16<<20))
		}
	case "eat":
		for range 16 {
			kept = append(kept, make([]byte, 16<<20))
		}
	case "shout":
		return strings.Repeat("x", 9<<20)
	case "say":
		return argument
	case "env":
		return os.Environ()
	case "read":
		text, err := os.ReadFile(argument)
		return fmt.Sprint(string(text), err)
	case "write":
		return os.WriteFile(argument, nil, 0o644)
	case "dial":
		_, err := net.Dial("tcp", argument)
		return err
	}
	return "ok"
}
