"""Luigi's side of the workflow benchmark: python3 steps.py (chain | fan-out) STEPS WORKERS."""

import subprocess
import sys

import luigi  # type: ignore[import-not-found]

SHAPE, STEPS, WORKERS = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])


class Step(luigi.Task):  # type: ignore[misc]
    index = luigi.IntParameter()

    def requires(self) -> list["Step"]:
        if self.index == 0:
            return []
        return [Step(self.index - 1 if SHAPE == "chain" else 0)]

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(f"done/{self.index}")

    def run(self) -> None:
        subprocess.run(["touch", self.output().path], check=True)


if __name__ == "__main__":
    last = [Step(STEPS - 1)] if SHAPE == "chain" else [Step(i) for i in range(STEPS)]
    succeeded = luigi.build(
        last, local_scheduler=True, workers=WORKERS, log_level="ERROR"
    )
    sys.exit(0 if succeeded else 1)
