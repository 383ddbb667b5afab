package mr

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/windrow-project/windrow/internal/mapreduce/spec"
	"github.com/windrow-project/windrow/internal/mapreduce/task"
)

// Job is the code of a MapReduce job, whose mappers emit string keys with values of type V.
//
// V may be a number, bool, string or [time.Time], or a slice, array or struct of those; or [None].
type Job[V any] struct {
	// Name tells the program's jobs apart. It is required.
	Name string

	// Map is called once for each split of the input. It is required.
	Map func(in *Input, out *Output[V], r *Reporter) error

	// Combine merges two values of one key, before they are shuffled. It may be applied any number
	// of times, to values in their order, so it must be associative, as a sum is.
	Combine func(a, b V) V

	// Reduce is called once for each partition. Without it, each key and value is written as a line,
	// in order; and if there is a Combine, it first merges all of a key's values into one.
	Reduce func(in *Groups[V], out *Writer, r *Reporter) error

	// Reducers is the number of partitions, and so of output files. The default is 1.
	Reducers int

	// MapOnly has each mapper write its keys and values straight to an output file, unsorted.
	MapOnly bool

	// Partition picks a key's reducer, from 0 to reducers-1. If there is a Group, it is given the
	// group's name, so a group is never divided. The default is Hadoop's hash.
	Partition func(key string, reducers int) int

	// Compare orders keys, as [strings.Compare] does by default. Different keys that it finds equal
	// are still different keys, and come in byte order. Its arguments last only until it returns.
	Compare func(a, b string) int

	// Group names the group that a key belongs to, for a secondary sort: a reducer sees groups in
	// byte order of their names, and each group's values in the order of their keys.
	Group func(key string) string
}

// None is the value of a job that needs only keys. It is written as nothing, not even a tab.
type None struct{}

// AnyJob is a [*Job], whatever its type of value.
type AnyJob interface {
	name() string
	check() error
	describe() spec.Job
	work(a *task.Attempt, r *Reporter) error
}

// With says where and how to run the job.
func (j *Job[V]) With(config Config) *Plan { return Chain(j).With(config) }

// Jobs is a chain of jobs.
type Jobs []AnyJob

// Chain joins jobs so that each reads the lines that the one before it wrote. They run as one
// instance, and only the last one's output is kept.
func Chain(jobs ...AnyJob) Jobs { return jobs }

// With says where and how to run the chain.
func (jobs Jobs) With(config Config) *Plan { return &Plan{jobs, config} }

func (j *Job[V]) name() string { return j.Name }

func (j *Job[V]) check() error {
	var err error
	switch {
	case j == nil:
		return errors.New("mr: a job is nil")
	case j.Name == "":
		return errors.New("mr: a job has no Name")
	case j.Map == nil:
		err = errors.New("it has no Map")
	case j.Reducers < 0:
		err = errors.New("its Reducers is negative; for a job without reducers, set MapOnly")
	case !j.MapOnly:
		_, err = newCodec(reflect.TypeFor[V]())
	case j.Combine != nil || j.Reduce != nil || j.Reducers != 0 || j.Partition != nil || j.Compare != nil || j.Group != nil:
		err = errors.New("a MapOnly job cannot have Combine, Reduce, Reducers, Partition, Compare or Group")
	}
	if err != nil {
		return fmt.Errorf("mr: job %s: %w", j.Name, err)
	}
	return nil
}

func (j *Job[V]) describe() spec.Job {
	if j.MapOnly {
		return spec.Job{}
	}
	return spec.Job{Reduces: max(j.Reducers, 1)}
}

func (j *Job[V]) work(a *task.Attempt, r *Reporter) error {
	if a.Split != nil {
		return j.runMap(a, r)
	}
	return j.runReduce(a, r)
}
