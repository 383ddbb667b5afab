package windrow_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/windrow-project/windrow"
)

// openTemporary opens a new home, which done removes.
func openTemporary(ctx context.Context) (client windrow.Client, done func()) {
	home, err := os.MkdirTemp("", "windrow")
	if err != nil {
		log.Fatal(err)
	}
	if client, err = windrow.Open(ctx, windrow.Options{Home: home}); err != nil {
		log.Fatal(err)
	}
	return client, func() {
		client.Close()
		os.RemoveAll(home)
	}
}

func ExampleSQL() {
	ctx := context.Background()
	client, done := openTemporary(ctx)
	defer done()

	instance, err := client.Submit(ctx, windrow.SQL(`
		CREATE TABLE sales (item STRING, amount BIGINT) PARTITIONED BY (ds STRING);
		INSERT INTO sales PARTITION (ds) VALUES ('tea', 3, '20250106'), ('tea', 4, '20250107'), ('jam', 5, '20250107');
		SELECT item, SUM(amount) AS total FROM sales GROUP BY item ORDER BY item;`))
	if err != nil {
		log.Fatal(err)
	}
	rows, err := instance.Rows(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer rows.Close()
	fmt.Println(rows.Columns)
	for rows.Next() {
		fmt.Println(rows.Values())
	}
	if err := rows.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [{item STRING} {total BIGINT}]
	// [jam 5]
	// [tea 7]
}

func ExampleSQLJob() {
	ctx := context.Background()
	client, done := openTemporary(ctx)
	defer done()

	instance, err := client.Submit(ctx, windrow.Request{Date: "20250107", SQL: &windrow.SQLJob{
		Text:       "CREATE TABLE report_${bizdate} AS SELECT n * ${factor} AS n FROM VALUES (1), (2), (3) t(n)",
		Parameters: map[string]string{"factor": "10"},
		Settings:   map[string]string{"odps.function.strictmode": "true"},
	}})
	if err != nil {
		log.Fatal(err)
	}
	status, err := instance.Wait(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, stage := range status.Stages {
		fmt.Println(stage.Name, stage.State, stage.Completed, "of", stage.Total, "workers,", stage.RecordsOut, "rows")
	}
	// Output: M1_job_0 TERMINATED 1 of 1 workers, 3 rows
}

func ExampleInstance_Results() {
	ctx := context.Background()
	client, done := openTemporary(ctx)
	defer done()

	instance, err := client.Submit(ctx, windrow.SQL("SELECT 'first';\nSELECT ARRAY(1, 2);\nSELECT * FROM missing;"))
	if err != nil {
		log.Fatal(err)
	}
	for rows, err := range instance.Results(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		for rows.Next() {
			fmt.Println(rows.Values()...)
		}
	}
	_, err = instance.Wait(ctx)
	if failure, ok := errors.AsType[*windrow.SQLError](err); ok {
		fmt.Println("line", failure.Line, failure.Code.Number, failure.Message)
	}
	// Output:
	// first
	// [1 2]
	// line 3 0130131 table default.missing cannot be resolved
}
