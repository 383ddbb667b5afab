"""Counts the lines of the file that the shard's parameter names.

export PYTHONPATH=sdk/python
windrow shard --params 0=README.md,1=LICENSE -- python3 examples/shards/count_lines.py
"""

import windrow_shard


def main() -> None:
    shard = windrow_shard.current()
    shard.set_status(f"reading {shard.parameter}")
    with open(shard.parameter, "rb") as file:
        lines = sum(1 for _ in file)
    print(f"shard {shard.id}: {shard.parameter} has {lines} lines")
    shard.incr_counter("Input", "files")
    shard.incr_counter("Input", "lines", lines)


if __name__ == "__main__":
    main()
