"""For Python programs that `windrow shard` runs: which shard this is, and a way to report on it."""

from __future__ import annotations

import os
import sys
from typing import NamedTuple

__all__ = ["Shard", "current"]


class Shard(NamedTuple):
    """The shard that this process is an attempt at."""

    id: int
    parameter: str
    total: int  # of the job's shards
    attempt: int  # 0 at first
    retries: int  # the last attempt has this number
    job_name: str
    job_parameter: str
    instance_id: str
    bizdate: str  # yyyymmdd

    def set_status(self, text: str) -> None:
        """Show text beside the shard in `windrow show`."""
        _report(f"status:{text}")

    def incr_counter(self, group: str, name: str, amount: int = 1) -> None:
        """Raise a counter. Only the attempt that succeeds counts. Commas in names become spaces."""
        _report(
            f"counter:{group.replace(',', ' ')},{name.replace(',', ' ')},{amount:d}"
        )


def current() -> Shard:
    """Read the shard from the environment."""
    env = os.environ
    if "WINDROW_SHARD_ID" not in env:
        raise RuntimeError(
            "this program runs as a shard: start it with windrow shard --count 1 -- PROGRAM"
        )
    return Shard(
        id=int(env["WINDROW_SHARD_ID"]),
        parameter=env["WINDROW_SHARD_PARAMETER"],
        total=int(env["WINDROW_SHARD_COUNT"]),
        attempt=int(env["WINDROW_ATTEMPT"]),
        retries=int(env["WINDROW_RETRIES"]),
        job_name=env["WINDROW_JOB_NAME"],
        job_parameter=env["WINDROW_JOB_PARAMETER"],
        instance_id=env["WINDROW_INSTANCE_ID"],
        bizdate=env["WINDROW_BIZDATE"],
    )


def _report(text: str) -> None:
    # The carriage return ends any line left unfinished, such as a progress bar.
    line = "\rreporter:" + text.replace("\n", " ").replace("\r", " ") + "\n"
    sys.stderr.flush()
    os.write(2, line.encode(errors="replace"))
