package functions

import "github.com/windrow-project/windrow/internal/sql/plan"

func windowFunctions() []*Function {
	frameless := func(name, help string, forms ...*form) *Function {
		f := define(Window, name, help, forms)
		f.Frameless = true
		return f
	}
	// A pick takes one value of the frame. Its last argument stands for IGNORE NULLS.
	pick := func(name, params, operands, help string) *Function {
		spell := func(s *site) string {
			if required[bool](s.Call, len(s.Args)-1) {
				return name + "{" + operands + " IGNORE NULLS}"
			}
			return name + "{" + operands + "}"
		}
		check := func(_ Env, c *plan.Call) plan.Expr {
			required[bool](c, len(c.Args)-1)
			return c
		}
		return define(Window, name, help, []*form{by(params+", skipNulls BOOLEAN = FALSE -> T", spell).with(check)})
	}
	const neighbour = "x T, offset BIGINT = 1, default T = NULL -> T"
	return []*Function{
		frameless("row_number", "The row's number in its partition, from 1.", as("-> BIGINT", "row_number{}")),
		frameless("rank", "The row's rank, with gaps after ties.", as("-> BIGINT", "rank{}")),
		frameless("dense_rank", "The row's rank, with no gaps.", as("-> BIGINT", "dense_rank{}")),
		frameless("percent_rank", "(rank - 1) / (rows - 1).", as("-> DOUBLE", "percent_rank{}")),
		frameless("cume_dist", "The share of rows that come no later than this one.", as("-> DOUBLE", "cume_dist{}")),
		frameless("ntile", "The row's bucket, from 1, when the partition is cut into n.", as("n BIGINT -> BIGINT", "ntile{$1}")).fallible(),
		frameless("lag", "The value so many rows earlier.", as(neighbour, "lag{$*}")),
		frameless("lead", "The value so many rows later.", as(neighbour, "lead{$*}")),
		frameless("cluster_sample", "True for so many rows of the partition, chosen at random, or for so many of its parts.",
			as("rows BIGINT -> BOOLEAN", "(row_number{ORDER BY random()} <= $1)"),
			as("parts BIGINT, chosen BIGINT -> BOOLEAN", "(ntile{$1 ORDER BY random()} <= $2)")).volatile().fallible(),
		pick("first_value", "x T", "$1", "The first value of the frame."),
		pick("last_value", "x T", "$1", "The last value of the frame."),
		pick("nth_value", "x T, n BIGINT", "$1, $2", "The nth value of the frame, from 1."),
	}
}
