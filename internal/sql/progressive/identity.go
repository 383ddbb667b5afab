package progressive

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/windrow-project/windrow/internal/sql/emit"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/schema"
	"github.com/windrow-project/windrow/internal/sql/settings"
)

// Reuse is safe because an intermediate depends on nothing outside its key:
//
//   - the fragment, hashed in the form that the engine is given. That form is made from the typed
//     plan, names nothing that the user chose, and holds every setting that could change a value;
//   - the id of each table and column that it reads, which are never reused;
//   - the version of each partition that it reads, of the window and of any dimension;
//   - the engine's version, which the store adds.
//
// Nothing is ever invalidated. Data that arrives late, changes or goes simply asks for another key.

// Identity tells one fragment from another.
type Identity struct {
	// Series is shared by the intermediates that can be merged with each other.
	Series string
	// Shape is Series without the contents of the dimensions.
	Shape string
}

func (f *Fragment) identify(s *settings.Settings) Identity {
	shape, dimensions := sha256.New(), sha256.New()
	var withoutFiles func(plan.Node) plan.Node
	withoutFiles = func(n plan.Node) plan.Node {
		n = plan.MapChildren(n, withoutFiles)
		if scan, is := n.(*plan.Scan); is {
			describeScan(shape, scan, f.Window)
			describePartitions(dimensions, scan.Partitions)
			scan.Partitions = nil
		}
		return n
	}
	fmt.Fprintf(shape, "%q %q", emit.Query(f.stored(withoutFiles(f.partial), false), s), emit.Query(f.RollUp(nil, 0, false), s))
	sum := shape.Sum(nil)
	series := sha256.Sum256(dimensions.Sum(sum))
	return Identity{Series: hex.EncodeToString(series[:16]), Shape: hex.EncodeToString(sum[:16])}
}

func describeScan(out io.Writer, scan *plan.Scan, w *Window) {
	fmt.Fprintf(out, "table %d %v", scan.Table.ID, scan.Table.External)
	if i := w.indexOf(scan); i >= 0 {
		fmt.Fprintf(out, " window %d by %v", i, w.unit[i])
	}
	for _, c := range scan.Columns {
		if c.Partition {
			fmt.Fprintf(out, " partition column %d", c.Index)
		} else {
			fmt.Fprintf(out, " column %d", scan.Table.Columns[c.Index].ID)
		}
		if scan.Table.External != nil && !c.Partition {
			fmt.Fprintf(out, " %q at %d", scan.Table.Columns[c.Index].Name, c.Index) // how its files are matched
		}
	}
}

func describePartitions(out io.Writer, partitions []schema.Partition) {
	for _, p := range partitions {
		for _, value := range p.Values {
			fmt.Fprintf(out, "%d:%s", len(value), value)
		}
		fmt.Fprintf(out, "@%s,", p.Version)
	}
	fmt.Fprint(out, ";")
}

// Digest identifies the contents of a run of slices. It is the sum of the slices' own, so that any
// run's can be had at once.
type Digest [2]uint64

func (s Slice) digest() Digest {
	h := sha256.New()
	for _, partitions := range s.Partitions {
		describePartitions(h, partitions)
	}
	sum := h.Sum(nil)
	return Digest{binary.BigEndian.Uint64(sum), binary.BigEndian.Uint64(sum[8:])}
}

func (d Digest) String() string { return fmt.Sprintf("%016x%016x", d[0], d[1]) }
