// Stands in for an engine on Windows: it starts a provider as they do, with Go's os/exec and pipes of its own.
//
//	starter [NAME=VALUE...] PROGRAM [ARGUMENT...]
package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

func main() {
	args := os.Args[1:]
	for ; strings.Contains(args[0], "="); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		os.Setenv(name, value)
	}
	provider := exec.Command(args[0], args[1:]...)
	// Wrapped, so that Go makes pipes and does not hand over the files.
	provider.Stdout = io.MultiWriter(os.Stdout)
	provider.Stderr = io.MultiWriter(os.Stderr)
	err := provider.Start()
	if err == nil && os.Getenv("ABANDON") != "" {
		// Like an engine that is killed, once the test says so.
		os.Stdin.Read(make([]byte, 1))
		return
	}
	if err == nil {
		err = provider.Wait()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
