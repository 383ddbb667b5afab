package windrow_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/windrow-project/windrow"
	"github.com/windrow-project/windrow/internal/bundle"
	"github.com/windrow-project/windrow/internal/mapreduce/streaming"
)

func TestPackedRequestsNeedNothingOfTheirFolder(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	source, data := t.TempDir(), t.TempDir()
	must(bundle.Files{
		{Path: "bin/shout", Data: []byte("#!/bin/sh\ntr a-z A-Z\n"), Executable: true},
		{Path: "copy.sh", Data: []byte(`mkdir "$OUT" && cp "$1/shout" "$OUT/part-00000"`)},
	}.Unpack(source, nil))
	must(os.WriteFile(filepath.Join(data, "in"), []byte("quiet\n"), 0o600))
	line, err := streaming.Parse([]string{"-input", data + "/in", "-output", data + "/mr", "-files", "bin/shout", "-mapper", "shout", "-reducer", "NONE"}, source)
	must(err)
	sent := map[string][]byte{}
	for output, request := range map[string]windrow.Request{
		"mr":    {MapReduce: &line.Request},
		"shard": {Shard: &windrow.ShardJob{Dir: source, Count: 1, Command: []string{"sh", "copy.sh", "bin"}}, Env: map[string]string{"OUT": data + "/shard"}},
	} {
		packed, err := request.Pack()
		must(err)
		sent[output], err = json.Marshal(packed)
		must(err)
	}
	must(os.RemoveAll(source))

	client := openForSQL(t, windrow.Options{Home: t.TempDir()})
	for output, want := range map[string]string{"mr": "QUIET\t\n", "shard": "#!/bin/sh\ntr a-z A-Z\n"} {
		var request windrow.Request
		must(json.Unmarshal(sent[output], &request))
		instance, err := client.Submit(t.Context(), request)
		must(err)
		_, err = instance.Wait(t.Context())
		must(err)
		if got, err := os.ReadFile(filepath.Join(data, output, "part-00000")); string(got) != want {
			t.Errorf("%s wrote %q, %v", output, got, err)
		}
	}
}
