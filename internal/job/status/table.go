package status

import (
	"fmt"
	"strings"
)

// Table is MaxCompute's stage table: a heading, a line for each stage, and a line of totals.
func (in Instance) Table() []string {
	const row = "%-26s%14s%7v%11v%9v%9v%8v"
	lines := []string{fmt.Sprintf(row, strings.Repeat(" ", 20)+"STAGES", "STATUS", "TOTAL", "COMPLETED", "RUNNING", "PENDING", "BACKUP")}
	var terminated, completed, total int
	for _, s := range in.Stages {
		lines = append(lines, fmt.Sprintf(row, s.Name, s.State, s.Total, s.Completed, s.Running, s.Pending, s.Backup))
		completed += s.Completed
		total += s.Total
		if s.State == Terminated {
			terminated++
		}
	}
	percent := 0
	if total > 0 {
		percent = 100 * completed / total
	} else if terminated == len(in.Stages) {
		percent = 100
	}
	return append(lines, fmt.Sprintf("STAGES: %02d/%02d %5d%%   ELAPSED TIME: %.2f s",
		terminated, len(in.Stages), percent, in.Elapsed().Seconds()))
}
