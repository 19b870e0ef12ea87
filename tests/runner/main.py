"""Builds lbdrift, and runs the linters and the tests. A skipped test counts as failed."""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jobs import Counts, Jobs
from sealed import unwind_on_signals
from stages import BuildFailed, Stages

# Lanes run side by side. The first mostly waits, and the last takes what CPU the others leave.
LANES = (
    ("e2e", "release"),
    ("unit", "conformance"),
    ("format", "ruff", "shellcheck", "actionlint", "mypy", "tidy", "fuzz"),
)
STAGES = [stage for lane in reversed(LANES) for stage in lane]
ON_REQUEST = ("release",)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/run", description=__doc__)
    parser.add_argument(
        "stages",
        nargs="*",
        metavar="STAGE",
        help=f"any of {', '.join(STAGES)} (default: all but {', '.join(ON_REQUEST)})",
    )
    parser.add_argument(
        "-k",
        dest="keyword",
        default="",
        metavar="WORD",
        help="only the end-to-end tests, release tests and fuzz targets with this in their name",
    )
    parser.add_argument(
        "--fuzz-seconds",
        type=int,
        default=0,
        metavar="N",
        help="fuzz each target for N seconds, in place of the short seeded run",
    )
    options = parser.parse_intermixed_args()
    if unknown := set(options.stages) - set(STAGES):
        parser.error(f"no stage {min(unknown)!r}; choose from {', '.join(STAGES)}")
    options.stages = options.stages or [name for name in STAGES if name not in ON_REQUEST]
    return options


def run_stage(stages: Stages, name: str) -> Counts:
    try:
        return getattr(stages, name)()
    except BuildFailed as failure:
        return failure.args[0].counts(f"the build for {name}")


def main() -> int:
    options = parse_options()
    unwind_on_signals()
    started = time.monotonic()
    print(f"Running {', '.join(options.stages)}", flush=True)
    with (
        tempfile.TemporaryDirectory(prefix="lbdrift-") as scratch,
        ThreadPoolExecutor(len(LANES)) as pool,
    ):
        jobs = Jobs(Path(scratch))
        stages = Stages(jobs, options)

        def run_lane(lane: tuple[str, ...]) -> Counts:
            total = Counts()
            for name in (name for name in lane if name in options.stages):
                counts = run_stage(stages, name)
                if jobs.stopped:
                    break
                print(
                    f"{counts.output}[{time.monotonic() - started:4.0f} s] {name}: {counts}\n",
                    end="",
                    flush=True,
                )
                total += counts
            return total

        try:
            total = sum(pool.map(run_lane, LANES), Counts())
        finally:
            jobs.stop()
    print(total)
    return int(total.failed > 0)


if __name__ == "__main__":
    sys.exit(main())
