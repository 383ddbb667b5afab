package windrow_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/windrow-project/windrow"
)

func ExampleShardJob() {
	ctx := context.Background()
	home, err := os.MkdirTemp("", "windrow")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	client, err := windrow.Open(ctx, windrow.Options{Home: home})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	instance, err := client.Submit(ctx, windrow.Request{Shard: &windrow.ShardJob{
		Parameters: "0=Beijing,1=Shanghai,2=Guangzhou",
		Command:    []string{"sh", "-c", `echo "reporter:counter:Cities,letters,${#WINDROW_SHARD_PARAMETER}" >&2`},
	}})
	if err != nil {
		log.Fatal(err)
	}
	status, err := instance.Watch(ctx, time.Second, func(status windrow.Status) {
		for _, stage := range status.Stages {
			log.Printf("%s: %d of %d", stage.Name, stage.Completed, stage.Total)
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.State, status.Stages[0].Completed, status.Counters["Cities"]["letters"])
	// Output: SUCCESS 3 24
}
