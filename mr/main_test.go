package mr_test

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/windrow-project/windrow/mr"
)

// TestMain makes this test binary a real MapReduce program, with a real windrow on its PATH.
func TestMain(m *testing.M) {
	mr.Init(wordCount, grep, firstFrost, troubled, regroup, sums)
	dir, err := os.MkdirTemp("", "mr-test-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "../cmd/windrow").CombinedOutput(); err != nil {
		log.Panicf("build windrow: %v\n%s", err, out)
	}
	os.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
	os.Setenv("WINDROW_HOME", filepath.Join(dir, "home"))
	os.Setenv("TMPDIR", dir)
	os.Setenv("GOMAXPROCS", "2") // two slots on any machine
	m.Run()
}
