package mapreduce

import "testing"

func TestShareMemory(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct{ limit, cpus, wanted, slots, each int }{
		{0, 32, 500, 32, 500},
		{4096, 8, 64, 8, 64},
		{256, 2, 100, 2, 64},
		{256, 32, 64, 4, 16},
		{32, 2, 64, 1, 16},
		{256, 2, 1, 2, 1},
	} {
		if slots, each := shareMemory(int64(c.limit*mb), c.cpus, c.wanted*mb); slots != c.slots || each != c.each*mb {
			t.Errorf("%+v: got %d slots of %d MiB", c, slots, each/mb)
		}
	}
}
