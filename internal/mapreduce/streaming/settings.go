package streaming

import (
	"encoding/xml"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
)

// oldNames pairs each setting's name with the one that it had before Hadoop 2.
var oldNames = [][2]string{
	{"mapreduce.output.textoutputformat.separator", "mapred.textoutputformat.separator"},
	{"mapreduce.map.output.key.field.separator", "map.output.key.field.separator"},
	{"mapreduce.input.keyvaluelinerecordreader.key.value.separator", "key.value.separator.in.input.line"},
	{"mapreduce.partition.keypartitioner.options", "mapred.text.key.partitioner.options"},
	{"mapreduce.job.output.key.comparator.class", "mapred.output.key.comparator.class"},
	{"mapreduce.partition.keycomparator.options", "mapred.text.key.comparator.options"},
	{"mapreduce.job.reduces", "mapred.reduce.tasks"},
	{"mapreduce.job.maps", "mapred.map.tasks"},
	{"mapreduce.job.name", "mapred.job.name"},
	{"mapreduce.task.timeout", "mapred.task.timeout"},
	{"mapreduce.map.maxattempts", "mapred.map.max.attempts"},
	{"mapreduce.reduce.maxattempts", "mapred.reduce.max.attempts"},
	{"mapreduce.map.failures.maxpercent", "mapred.max.map.failures.percent"},
	{"mapreduce.reduce.failures.maxpercent", "mapred.max.reduce.failures.percent"},
	{"mapreduce.map.speculative", "mapred.map.tasks.speculative.execution"},
	{"mapreduce.reduce.speculative", "mapred.reduce.tasks.speculative.execution"},
	{"mapreduce.output.fileoutputformat.compress", "mapred.output.compress"},
	{"mapreduce.output.fileoutputformat.compress.codec", "mapred.output.compression.codec"},
	{"mapreduce.map.output.compress", "mapred.compress.map.output"},
	{"mapreduce.task.io.sort.mb", "io.sort.mb"},
	{"mapreduce.input.fileinputformat.split.minsize", "mapred.min.split.size"},
	{"mapreduce.input.fileinputformat.split.maxsize", "mapred.max.split.size"},
	{"mapreduce.input.fileinputformat.input.dir.recursive", "mapred.input.dir.recursive"},
	{"mapreduce.input.lineinputformat.linespermap", "mapred.line.input.format.linespermap"},

	{"mapreduce.map.input.file", "map.input.file"},
	{"mapreduce.map.input.start", "map.input.start"},
	{"mapreduce.map.input.length", "map.input.length"},
	{"mapreduce.job.id", "mapred.job.id"},
	{"mapreduce.task.id", "mapred.tip.id"},
	{"mapreduce.task.attempt.id", "mapred.task.id"},
	{"mapreduce.task.partition", "mapred.task.partition"},
	{"mapreduce.task.ismap", "mapred.task.is.map"},
	{"mapreduce.task.output.dir", "mapred.work.output.dir"},
}

// SettingError is a setting whose value cannot be used.
type SettingError struct{ Name, Value, Want string }

func (e *SettingError) Error() string { return fmt.Sprintf("%s=%q: %s", e.Name, e.Value, e.Want) }

// settings holds values under their current names. Reading a bad one sets err, and gives the default.
type settings struct {
	values map[string]string
	err    error
}

func (s *settings) set(name, value string) {
	for _, names := range oldNames {
		if name == names[1] {
			name = names[0]
		}
	}
	s.values[name] = value
}

// load reads a Hadoop configuration file.
func (s *settings) load(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var file struct {
		XMLName    xml.Name `xml:"configuration"`
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
	}
	if err := xml.Unmarshal(text, &file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, property := range file.Properties {
		s.set(strings.TrimSpace(property.Name), property.Value)
	}
	return nil
}

func (s *settings) refuse(name, want string) {
	if s.err == nil {
		s.err = &SettingError{name, s.values[name], want}
	}
}

func (s *settings) text(name, fallback string) string {
	if value, ok := s.values[name]; ok {
		return value
	}
	return fallback
}

// separator reads a separator that text is cut at, which is a tab by default.
func (s *settings) separator(name string) string {
	value := s.text(name, "\t")
	if value == "" {
		s.refuse(name, "a separator cannot be empty")
	}
	return value
}

func (s *settings) number(name string, fallback, least, most int64) int64 {
	value, ok := s.values[name]
	if !ok {
		return fallback
	}
	n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
	if err != nil || n < least || n > most {
		s.refuse(name, fmt.Sprintf("want a whole number from %d to %d", least, most))
		return fallback
	}
	return n
}

func (s *settings) count(name string, fallback, least int) int {
	return int(s.number(name, int64(fallback), int64(least), math.MaxInt32))
}

func (s *settings) flag(name string, fallback bool) bool {
	switch strings.ToLower(strings.TrimSpace(s.text(name, strconv.FormatBool(fallback)))) {
	case "true":
		return true
	case "false":
		return false
	}
	s.refuse(name, "want true or false")
	return fallback
}

// environment exports settings under their current and old names, with _ for each sign.
func environment(values map[string]string) []string {
	var env []string
	export := func(name, value string) {
		env = append(env, strings.Map(func(r rune) rune {
			if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
				return r
			}
			return '_'
		}, name)+"="+value)
	}
	for name, value := range values {
		export(name, value)
	}
	for _, names := range oldNames {
		if value, ok := values[names[0]]; ok {
			export(names[1], value)
		}
	}
	return env
}
