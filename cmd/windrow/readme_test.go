package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The README's first job must run, and print what its comments say.
func TestReadmeFirstJob(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(readme), "## A first job")
	commands := strings.Split(section, "```")[1]
	shell := exec.Command("sh", "-e", "-c", commands)
	shell.Dir = t.TempDir()
	shell.Env = append(os.Environ(), "WINDROW_HOME="+filepath.Join(shell.Dir, "home"))
	out, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	promises := regexp.MustCompile(`  # (.*)`).FindAllStringSubmatch(commands, -1)
	if len(promises) == 0 {
		t.Error("the commands promise nothing")
	}
	for _, promise := range promises {
		if !strings.Contains(string(out), promise[1]) {
			t.Errorf("no %q in:\n%s", promise[1], out)
		}
	}
}
