package streaming

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/windrow-project/windrow/internal/mapreduce/shuffle"
)

func TestSplitWords(t *testing.T) {
	for command, want := range map[string][]string{
		`  python3   map.py `:          {"python3", "map.py"},
		`awk -F',' '{ print "a b" }'`:  {"awk", "-F", ",", `{ print "a b" }`},
		`a '' "it's"b`:                 {"a", "it's", "b"},
		`grep a\ b | wc $HOME` + "\tx": {"grep", `a\`, "b", "|", "wc", "$HOME\tx"},
	} {
		if got, err := splitWords(command); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", command, got, err, want)
		}
	}
}

func FuzzSplitWords(f *testing.F) {
	f.Add(`awk -F',' "{ it's }" x`)
	f.Fuzz(func(t *testing.T, command string) {
		words, err := splitWords(command)
		if err != nil {
			return
		}
		var quoted string
		for _, word := range words {
			quote := `'`
			if strings.Contains(word, quote) {
				quote = `"`
			}
			quoted += quote + word + quote
		}
		if again, err := splitWords(quoted); err != nil || !slices.Equal(again, words) {
			t.Errorf("%q gave %q, but %q gave %q, %v", command, words, quoted, again, err)
		}
		drop := strings.NewReplacer(" ", "", "'", "", `"`, "")
		if drop.Replace(quoted) != drop.Replace(command) {
			t.Errorf("%q lost text: %q", command, words)
		}
	})
}

func TestCutKey(t *testing.T) {
	for _, c := range []struct {
		line, separator string
		fields          int
		key, value      string
	}{
		{"a.b.c.d", ".", 2, "a.b", "c.d"},
		{"a.b", ".", 2, "a.b", ""},
		{"a::b::::c", "::", 3, "a::b::", "c"},
		{"\tv", "\t", 1, "", "v"},
		{"", "\t", 1, "", ""},
	} {
		if key, value := cutKey(c.line, c.separator, c.fields); key != c.key || value != c.value {
			t.Errorf("%+v: got %q, %q", c, key, value)
		}
	}
}

func TestCommandLinesThatAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"-mapper com.example.Mapper":             "-mapper com.example.Mapper: this Java class is not supported",
		"-mapper python3 map.py":                 `unexpected word "map.py"`,
		"-mapper 'x":                             "never closed",
		"-mapper a -mapper b":                    "given twice",
		"-reducer":                               "-reducer needs a value",
		"-partitioner com.example.Own":           "-partitioner com.example.Own: this Java class",
		"-inputformat SequenceFileInputFormat":   "-inputformat SequenceFileInputFormat: this Java class",
		"-outputformat MultipleTextOutputFormat": "-outputformat MultipleTextOutputFormat: this Java class",
		"-io typedbytes":                         "-io typedbytes is not supported",
		"-D stream.map.output=rawbytes":          "stream.map.output=rawbytes is not supported",
		"-inputreader StreamXmlRecordReader":     "-inputreader is not supported",
		"-background":                            "-background is not supported",
		"-cmdenv CITY=\xb1\xb1":                  "is not UTF-8 text",
		"-nonsense":                              "unknown flag -nonsense",
		"-D mapred.output.value.groupfn.class=G": "mapred.output.value.groupfn.class=G: this Java class",
		"-D mapred.reduce.tasks=many":            `mapreduce.job.reduces="many": want a whole number`,
		"-D mapred.output.compress=yes":          "want true or false",
		"-D stream.map.output.field.separator=":  "cannot be empty",
		"-D name":                                "is not NAME=VALUE",
		"-numReduceTasks -1":                     "-numReduceTasks -1",
		"-input hdfs://host/a":                   "the hdfs: file system is not supported",
		"-files a/x,b/x":                         "the same name",
		"-files a#../x":                          "not a plain name",
		"-archives a.rar":                        "an archive must be",
		"-D textinputformat.record.delimiter=;":  "record.delimiter is not supported",
		"-Dmapred.output.compress=true -Dmapred.output.compression.codec=org.apache.hadoop.io.compress.SnappyCodec": "SnappyCodec: this Java class",
		"-partitioner KeyFieldBasedPartitioner -Dmapred.text.key.partitioner.options=-k0":                           `bad key option "-k0"`,
	} {
		if _, err := Parse(strings.Fields("-input in -output out "+args), t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", args, err, want)
		}
	}
}

func TestCommandLine(t *testing.T) {
	line, err := Parse(strings.Fields(`-input a,{b,c}/* file:///d -output out -input e -file lib/map.R x -mapper lib/map.R
		-Dmapred.reduce.tasks=2 -jobconf mapreduce.job.reduces=3 -D mapred.task.timeout=0 -D k=a=b -libjars j.jar`), "/dir")
	if err != nil {
		t.Fatal(err)
	}
	r, job := line.Request, line.Request.Jobs[0]
	got := fmt.Sprint(r.Input, job.Reduces, r.Silence < 0, job.Streaming.Mapper, job.Streaming.Files, line.Settings(), len(line.Warnings))
	want := "[a {b,c}/* /d e] 3 true [map.R] [{/dir/lib/map.R map.R false} {/dir/x x false}] " +
		"[k=a=b mapreduce.job.reduces=3 mapreduce.task.timeout=0] 1"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-input\na,{b,c}\n-output\no\n-mapper\nawk '{ print }'\n-files\nx#y\n-Dio.sort.mb=1\n-reducer\na.Bcd")
	f.Fuzz(func(t *testing.T, args string) {
		if strings.Contains(args, "conf") {
			t.Skip("it would read a file")
		}
		if line, err := Parse(strings.Split(args, "\n"), "/nowhere"); err == nil && (len(line.Request.Input) == 0 || line.Request.Output == "") {
			t.Errorf("accepted %+v", line.Request)
		}
	})
}

type records []shuffle.Record

func (r *records) Next() *shuffle.Record {
	if len(*r) == 0 {
		return nil
	}
	first := &(*r)[0]
	*r = (*r)[1:]
	return first
}

// Each value is given twice over.
func TestAggregate(t *testing.T) {
	for _, c := range []struct{ key, values, want string }{
		{"LongValueSum:a:b", "1,-4,+10", "a:b=14"},
		{"LongValueMax:a", "-3,-2", "a=-2"},
		{"LongValueMin:a", "3,2", "a=2"},
		{"DoubleValueSum:a", "1,0.5", "a=3.0"},
		{"DoubleValueSum:a", "6172839", "a=1.2345678E7"},
		{"StringValueMax:a", "b,c,a", "a=c"},
		{"StringValueMin:a", "b,,a", "a="},
		{"UniqValueCount:a", "x,y,x", "a=2"},
		{"ValueHistogram:a", "p,q,q,r\t3,s\t4,s", "a=4\t2\t6\t10\t5.5\t2.958039891549808"},
		{"LongValueSum:a", "1.5", `"1.5" is not a whole number`},
		{"LongValueSum:a", " 1", `" 1" is not a whole number`},
		{"DoubleValueSum:a", "x", `"x" is not a number`},
		{"LongValueSum", "1", "is not FUNCTION:ID"},
		{"Median:a", "1", `"Median:a" is not FUNCTION:ID`},
	} {
		for combines := range 3 {
			var in records
			for value := range strings.SplitSeq(c.values, ",") {
				in = append(in, shuffle.Record{Key: c.key, Value: value, Count: 2})
			}
			var err error
			for pass := 0; pass <= combines && err == nil; pass++ {
				var out records
				err = aggregate(&in, func(key, value string) { out = append(out, shuffle.Record{Key: key, Value: value, Count: 1}) }, pass == combines)
				in = out
			}
			if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && (len(in) != 1 || in[0].Key+"="+in[0].Value != c.want) {
				t.Errorf("%+v, combined %d times: got %v, %v", c, combines, in, err)
			}
		}
	}
}
