package main

import (
	"fmt"
	"time"

	"github.com/windrow-project/windrow/internal/workload"
)

// eachJob starts a slide for each reference job that is wanted.
func (b *bench) eachJob(days, runs, rows int, visit func(*slide) error) error {
	jobs, err := referenceJobs()
	for _, job := range jobs {
		if err != nil || !b.wanted.MatchString(job.name) {
			continue
		}
		var s *slide
		if s, err = b.slide(job, days, runs, rows); err == nil {
			err = visit(s)
		}
	}
	return err
}

func plainSuite(b *bench) error {
	table("Job", "DuckDB CPU", "Windrow CPU", "Windrow / DuckDB")
	const runs = 3
	return b.eachJob(7, runs, b.scaled(workload.RowsPerDay), func(s *slide) error {
		var ours, theirs usage
		for range runs {
			our, their, err := s.night(func() (usage, error) { return s.windrow("sql", false) })
			if err != nil {
				return err
			}
			ours, theirs = ours.plus(our), theirs.plus(their)
		}
		row(s.job.name, millis(theirs.cpu/runs), millis(ours.cpu/runs), ratio(ours.cpu, theirs.cpu))
		return nil
	})
}

func warmSuite(b *bench) error {
	table("Job", "DuckDB wall", "Windrow wall", "Wall ratio")
	const runs = 2
	return b.eachJob(30, runs, b.scaled(workload.RowsPerDay), func(s *slide) error {
		var ours, theirs usage
		for range runs {
			our, their, err := s.night(func() (usage, error) {
				if _, err := s.windrow("warm", true); err != nil {
					return usage{}, err
				}
				return s.windrow("sql", true)
			})
			if err != nil {
				return err
			}
			ours, theirs = ours.plus(our), theirs.plus(their)
		}
		row(s.job.name, millis(theirs.wall/runs), millis(ours.wall/runs), ratio(theirs.wall, ours.wall))
		return nil
	})
}

// average is the CPU time of a night after the first.
func (s *slide) average(nights int, progressive bool) (time.Duration, error) {
	var total time.Duration
	for night := range nights + 1 {
		if err := s.land(); err != nil {
			return 0, err
		}
		used, err := s.windrow("sql", progressive)
		if err != nil {
			return 0, err
		}
		if night > 0 {
			total += used.cpu
		}
	}
	return total / time.Duration(nights), nil
}

// lengthSuite times a cycle in which every length of roll-up that a year's window uses is built.
func lengthSuite(b *bench) error {
	const cycle = 64
	table("Job", "A night of 30 days", "A night of 365 days", "365 / 30")
	rows := b.scaled(workload.RowsPerDay)
	return b.eachJob(30, 1+cycle, rows, func(month *slide) error {
		if month.job.name == "user_features" { // its result grows with the window
			return nil
		}
		short, err := month.average(cycle, true)
		if err != nil {
			return err
		}
		year, err := b.slide(month.job, 365, 1+cycle, rows)
		if err != nil {
			return err
		}
		long, err := year.average(cycle, true)
		if err == nil {
			row(month.job.name, millis(short), millis(long), ratio(long, short))
		}
		return err
	})
}

// smallSuite looks for the cost of reuse where there is next to nothing to save.
func smallSuite(b *bench) error {
	const rows, nights = 100, 8
	table("Job", "Partitions of 100 rows", "Plain plan CPU", "Progressive CPU", "Allowed: 1.1 × plain + 20 ms")
	for _, days := range []int{7, 30, b.scaled(10_000)} {
		err := b.eachJob(days, 2*(1+nights), rows, func(s *slide) error {
			if days > 30 && s.job.name != "item_sales" {
				return nil
			}
			plain, err := s.average(nights, false)
			if err != nil {
				return err
			}
			reusing, err := s.average(nights, true)
			if err == nil {
				row(s.job.name, days, millis(plain), millis(reusing), millis(plain*11/10+20*time.Millisecond))
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%d partitions: %w", days, err)
		}
	}
	return nil
}
