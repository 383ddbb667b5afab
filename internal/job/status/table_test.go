package status

import (
	"strings"
	"testing"
	"time"
)

func TestTable(t *testing.T) {
	start := time.Now()
	in := Instance{
		Summary: Summary{Span: Span{start, start.Add(1420 * time.Millisecond)}},
		Stages: []Stage{
			{Name: "M1_job_0", State: Running, Total: 7, Completed: 4, Running: 2, Pending: 1},
			{Name: "R2_1_job_0", State: Waiting, Total: 1, Pending: 1},
		},
	}
	const want = `
                    STAGES        STATUS  TOTAL  COMPLETED  RUNNING  PENDING  BACKUP
M1_job_0                         RUNNING      7          4        2        1       0
R2_1_job_0                       WAITING      1          0        0        1       0
STAGES: 00/02    50%   ELAPSED TIME: 1.42 s`
	if got := "\n" + strings.Join(in.Table(), "\n"); got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}
