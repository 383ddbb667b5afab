package windrow

import (
	"fmt"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/functions"
	"github.com/windrow-project/windrow/internal/udf"
)

// Function is a Go function for SQL to call, in every project of the client that is opened with it.
type Function struct {
	Name string
	// Func takes and returns bool, int64 or int, float64, string, []byte, time.Time (a DATETIME), or
	// pointers, slices and maps of them. It may take a context.Context first, and return an error last.
	// NULL is a nil pointer; a NULL that has no pointer to go to makes the result NULL, with no call.
	// It is called from several goroutines at once.
	Func any
	// Version promises that the result depends on the arguments alone, so that progressive computation
	// may reuse it. Change it whenever the function changes. With none, the function is volatile.
	Version string
}

func (o Options) natives() (map[string]*udf.Native, error) {
	natives := map[string]*udf.Native{}
	for _, f := range o.Functions {
		name := strings.ToLower(f.Name)
		if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return nil, fmt.Errorf("function %q: a name is letters, digits and underscores", f.Name)
		}
		if _, builtIn := functions.Lookup(name); builtIn || natives[name] != nil {
			return nil, fmt.Errorf("function %s: the name is taken", f.Name)
		}
		native, err := udf.NewNative(f.Func, f.Version)
		if err != nil {
			return nil, fmt.Errorf("function %s: %w", f.Name, err)
		}
		natives[name] = native
	}
	return natives, nil
}
