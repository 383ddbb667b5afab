package program

import (
	"testing"

	"github.com/windrow-project/windrow/internal/sql/types"
)

func TestDigestCoversWhatDecidesResults(t *testing.T) {
	digest := func(change func(*Use)) string {
		u := &Use{Program: &Program{Language: Python, Entry: "m.F", Zone: "UTC", Files: []File{{Name: "m.py", Hash: "1"}}}}
		change(u)
		return u.Digest()
	}
	seen := map[string]string{digest(func(*Use) {}): "nothing"}
	for name, change := range map[string]func(*Use){
		"class":     func(u *Use) { u.Entry = "m.G" },
		"contents":  func(u *Use) { u.Files[0].Hash = "2" },
		"file name": func(u *Use) { u.Files[0].Name = "n.py" },
		"zone":      func(u *Use) { u.Zone = "Asia/Shanghai" },
		"version":   func(u *Use) { u.Version = "3.12" },
		"arguments": func(u *Use) { u.Args = []types.Type{types.Date} },
		"results":   func(u *Use) { u.Results = []types.Type{types.Date} },
	} {
		if same := seen[digest(change)]; same != "" {
			t.Errorf("changing the %s is like changing %s", name, same)
		}
		seen[digest(change)] = name
	}
	if seen[digest(func(u *Use) { u.Name, u.Timeout = "other", 1 })] != "nothing" {
		t.Error("the name or the time limit changes the digest")
	}
}

func FuzzSignature(f *testing.F) {
	for _, text := range []string{"bigint,string->double", "->map<string,decimal(4,1)>", "string, *->array<int>", "a<->", ",->,"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ParseSignature(text, Scalar); err == nil && len(s.Results) != 1 {
			t.Errorf("%q has %d results", text, len(s.Results))
		}
	})
}
