// Package mr runs MapReduce jobs that are written in Go.
//
// A program declares its jobs, passes them to [Init], and runs them:
//
//	var wordCount = &mr.Job[int]{
//		Name: "wordcount",
//		Map: func(in *mr.Input, out *mr.Output[int], _ *mr.Reporter) error {
//			for line := range in.Lines() {
//				for word := range strings.FieldsSeq(line) {
//					out.Emit(word, 1)
//				}
//			}
//			return nil
//		},
//		Combine: func(a, b int) int { return a + b },
//	}
//
//	func main() {
//		mr.Init(wordCount)
//		if err := wordCount.With(mr.Config{Input: []string{"books"}, Output: "counts"}).Run(); err != nil {
//			log.Fatal(err)
//		}
//	}
//
// The windrow binary, which must be on PATH, coordinates the job, and starts the program again for
// each of its workers. So mappers and reducers share no variables with the code that runs the job:
// give them settings through [Config.Params], and take results from files and counters.
//
// Lines, keys and values are ordinary strings and values, which are never overwritten. They are
// cut from large blocks, so pass one to [strings.Clone] before keeping it for long.
package mr
