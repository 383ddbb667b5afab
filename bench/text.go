package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sort"
)

// referenceLines makes about 200 MB.
const referenceLines = 2_400_000

// text returns a file of lines of twelve words, drawn by Zipf's law from 500,000 random ones of
// three to nine letters.
func (b *bench) text(lines int) (string, error) {
	return b.input(fmt.Sprintf("text-%d.txt", lines), func(path string) error {
		rng := rand.New(rand.NewPCG(1, 1))
		words, weights := make([]string, 500_000), make([]float64, 500_000)
		total := 0.0
		for rank := range words {
			word := make([]byte, 3+rng.IntN(7))
			for i := range word {
				word[i] = 'a' + byte(rng.IntN(26))
			}
			total += 1 / float64(rank+1)
			words[rank], weights[rank] = string(word), total
		}

		file, err := os.Create(path)
		if err != nil {
			return err
		}
		out := bufio.NewWriter(file)
		for range lines {
			for _, after := range []byte("           \n") {
				word := words[sort.SearchFloat64s(weights, total*rng.Float64())]
				_, _ = out.WriteString(word) // errors show in Flush
				_ = out.WriteByte(after)
			}
		}
		return errors.Join(out.Flush(), file.Close())
	})
}
