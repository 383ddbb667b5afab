package windrow_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/windrow-project/windrow"
)

func TestDescribePagesFromTheLastPartition(t *testing.T) {
	client, err := windrow.Open(t.Context(), windrow.Options{Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	instance, err := client.Submit(t.Context(), windrow.SQL(`CREATE TABLE t (v BIGINT) PARTITIONED BY (ds STRING);
		INSERT INTO t PARTITION (ds) VALUES (1, 'a'), (2, 'b'), (3, 'b'), (4, 'c')`))
	if err == nil {
		_, err = instance.Wait(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	for page, want := range map[windrow.Page]string{
		{}:                    "ds=c:1 ds=b:2 ds=a:1 of 3",
		{Offset: 1, Limit: 1}: "ds=b:2 of 3",
		{Offset: 2, Limit: 9}: "ds=a:1 of 3",
		{Offset: 9}:           "of 3",
	} {
		d, err := client.Describe(t.Context(), "T", page)
		got := ""
		for _, p := range d.Partitions {
			got += fmt.Sprintf("%s:%d ", p.Name, p.Rows)
		}
		if got += fmt.Sprint("of ", d.PartitionCount); got != want || err != nil {
			t.Errorf("%+v: got %q, %v; want %q", page, got, err, want)
		}
	}
	if _, err := client.Describe(t.Context(), "none", windrow.Page{}); !errors.Is(err, windrow.ErrNotFound) {
		t.Errorf("a missing table gives %v", err)
	}
}
