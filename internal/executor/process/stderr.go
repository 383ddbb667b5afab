package process

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/windrow-project/windrow/internal/executor"
)

// stderrReader takes reports out of stderr, and logs the rest.
func (p *Process) stderrReader(prefix string) linesFunc {
	marker := []byte(cmp.Or(prefix, "reporter:"))
	var log []byte
	return func(text []byte, continued bool) {
		reporter := p.reporter.Load()
		for log = log[:0]; len(text) > 0; continued = false {
			line := text[:lineLength(text)]
			text = text[len(line):]
			switch said, isReport := bytes.CutPrefix(line, marker); {
			case continued:
				log = append(log, line...)
			case string(line) == "\r": // how the SDKs make sure that a report starts its line
			case !isReport:
				log = append(log, line...)
				p.tail.add(line)
			case !report(reporter, string(said)):
				log = fmt.Appendf(log, "windrow: ignored %q: want %scounter:GROUP,NAME,AMOUNT or %[2]sstatus:TEXT\n", bytes.TrimSpace(line), marker)
			}
		}
		if len(log) > 0 {
			_, _ = reporter.Write(log) // a log that cannot be written does not stop the work
		}
	}
}

// lineLength measures the first line of text, with its end.
func lineLength(text []byte) int {
	i := bytes.IndexAny(text, "\r\n")
	switch {
	case i < 0:
		return len(text)
	case bytes.HasPrefix(text[i:], []byte("\r\n")):
		return i + 2
	}
	return i + 1
}

// report acts on a line of Hadoop Streaming's protocol, less its prefix, and says whether it was valid.
func report(reporter *executor.Reporter, line string) bool {
	if text, ok := strings.CutPrefix(line, "status:"); ok {
		reporter.SetStatus(strings.TrimSpace(text))
		return true
	}
	if text, ok := strings.CutPrefix(line, "result:"); ok {
		reporter.SetResult(strings.TrimSpace(text))
		return true
	}
	text, ok := strings.CutPrefix(line, "counter:")
	pieces := strings.Split(strings.TrimRight(strings.TrimSpace(text), ","), ",")
	if !ok || len(pieces) != 3 {
		return false
	}
	amount, err := strconv.ParseInt(pieces[2], 10, 64)
	if err == nil {
		reporter.IncrCounter(pieces[0], pieces[1], amount)
	}
	return err == nil
}

const (
	tailLines = 10
	tailWidth = 500
)

// tail keeps the last lines of stderr.
type tail struct {
	mu    sync.Mutex
	ring  [tailLines][]byte
	count int
}

func (t *tail) add(line []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	slot := &t.ring[t.count%tailLines]
	*slot = append((*slot)[:0], line[:min(len(line), tailWidth)]...)
	t.count++
}

func (t *tail) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.count = 0
}

func (t *tail) lines() (lines []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := max(0, t.count-tailLines); i < t.count; i++ {
		lines = append(lines, strings.ToValidUTF8(strings.TrimRight(string(t.ring[i%tailLines]), "\r\n"), "\uFFFD"))
	}
	return lines
}
