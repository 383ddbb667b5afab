package sqlrun

import (
	"maps"

	"github.com/windrow-project/windrow/internal/incremental"
	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/warehouse"
)

// Record is a SQL instance's account of itself.
type Record struct {
	SQL string `json:"sql"` // with its parameters filled
	// Project is the current one at the end, Settings are those that the job and its SETs gave,
	// and ProjectSettings are the defaults that they were laid over.
	Project         string            `json:"project"`
	Settings        map[string]string `json:"settings,omitempty"`
	ProjectSettings map[string]string `json:"project_settings,omitempty"`
	Read            []Version         `json:"read,omitempty"`
	Written         []Version         `json:"written,omitempty"`
	// Windows says, with progressive computation on, which partitions were reused and why not.
	Windows []incremental.Strip `json:"windows,omitempty"`
	Results int                 `json:"results,omitempty"` // how many statements showed rows

	read map[Version]bool
}

// Version names the contents of one partition at one time.
type Version struct {
	Table     string `json:"table"`
	Partition string `json:"partition,omitempty"` // empty if the table has none
	Version   string `json:"version"`
}

func versionOf(t *schema.Table, values []string, version string) Version {
	return Version{Table: t.FullName(), Partition: warehouse.PartitionName(t, values), Version: version}
}

func (r *Record) addRead(read warehouse.Read) {
	if r.read == nil {
		r.read = map[Version]bool{}
	}
	for _, p := range read.Partitions {
		if v := versionOf(read.Table, p.Values, p.Version); !r.read[v] {
			r.read[v], r.Read = true, append(r.Read, v)
		}
	}
}

func (s *script) saveRecord() error {
	s.record.Project, s.record.Settings = s.project.Name, s.overrides
	s.record.ProjectSettings = map[string]string{"odps.sql.timezone": s.project.TimeZone.String()}
	maps.Copy(s.record.ProjectSettings, s.project.Properties)
	return s.run.SetRecord(s.record)
}
