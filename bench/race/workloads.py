"""Times each case of a list in stridepack and its peers, beside the memory floor."""

import json
import re
from pathlib import Path
from typing import Any

from race import cases, report
from race.cases import Case
from race.step import Step
from race.track import Track, parser

OPERATORS = (
    "slice",
    "strided_slice",
    "pad",
    "split",
    "concat",
    "transpose",
    "reduce",
    "convert",
    "gather",
    "scatter",
    "arg_reduce",
)
# The keys that only the sweep can vary, with the value that the race assumes.
FIXED = {
    "input_strides": None,
    "output_strides": None,
    "batch_dims": 0,
    "pattern": "random",
    "index_type": "i64",
}


def race(track: Track, case: Case) -> dict[str, Any]:
    step = Step.of(case, cases.make_inputs(case))
    read = cases.bytes_read(case, step.inputs)
    written = cases.bytes_written(case, step.inputs, step.outputs)
    us, floor = track.time(track.enter(case["name"], [step]), read, written)
    return {"name": case["name"], "family": cases.family(case), "us": us, "floor": floor}


def main() -> None:
    arguments = parser(__doc__)
    default = Path(__file__).parent.with_name("workloads.jsonl")
    arguments.add_argument("lists", nargs="*", type=Path, default=[default], help="case files")
    options = arguments.parse_args()
    listed = [case for path in options.lists for case in cases.load(path)]
    for case in listed:
        if case["op"] not in OPERATORS or any(case.get(k, v) != v for k, v in FIXED.items()):
            arguments.error(f"only the sweep can run {json.dumps(case)}")
    track = Track(options)

    print(f"{'us per run':46}", *(f"{name:>10}" for name in ["floor", *track.engines, "vs best"]))
    rows = []
    for case in listed:
        if not re.search(options.only, f"{cases.family(case)} {case['name']}"):
            continue
        rows.append(row := race(track, case))
        times = [row["floor"], *map(row["us"].get, track.engines)]
        cells = [*(report.number(us, 1) for us in times), report.number(report.speedup(row))]
        print(f"{case['op']:14}{case['name']:32}", *(f"{cell:>10}" for cell in cells), flush=True)
    print("\n" + report.markdown([("This race", track.record(rows))]))


if __name__ == "__main__":
    main()
