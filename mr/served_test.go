package mr_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/windrow-project/windrow/mr"
)

func TestAServerRunsACopyOfTheProgram(t *testing.T) {
	dir := t.TempDir()
	home, input, output := filepath.Join(dir, "home"), filepath.Join(dir, "in.txt"), filepath.Join(dir, "out")
	key, err := exec.Command("windrow", "key", "create", "--role", "runner", "--home", home).Output()
	if err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), "windrow", "serve", "--listen", "127.0.0.1:0", "--home", home)
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the context has killed it
	var url string
	if _, err := fmt.Fscanf(out, "Windrow is serving %s", &url); err != nil {
		t.Fatal(err)
	}
	t.Setenv("WINDROW_SERVER", url)
	t.Setenv("WINDROW_KEY", strings.TrimSpace(string(key)))

	if err := os.WriteFile(input, []byte("to be or not to be\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	mustRun(t, wordCount.With(mr.Config{Input: []string{input}, Output: output}))
	wantText(t, readParts(output), "be\t2\n", "not\t1\n")
	if copies, _ := filepath.Glob(filepath.Join(home, "files", "default", "*", "0", filepath.Base(os.Args[0]))); len(copies) != 1 {
		t.Errorf("the server has these copies of the program: %v", copies)
	}
}
