"""Prints the results of races as Markdown: side by side, by family, and the cases that we lose."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

Row = dict[str, Any]
Results = dict[str, Any]

OURS = "stridepack"
TITLES = {
    "numpy": "NumPy",
    "torch": "PyTorch",
    "ort": "ONNX Runtime",
    "onednn": "oneDNN",
    "opencv": "OpenCV",
    "xla": "XLA",
    "xnnpack": "XNNPACK",
    OURS: OURS,
}
# A speed-up under this is a loss. Closer to 1, it is within the noise of a run.
LOSS = 0.95


def best_peer(row: Row) -> str | None:
    return min((name for name in row["us"] if name != OURS), key=row["us"].get, default=None)


def speedup(row: Row, peer: str | None = None) -> float | None:
    """Over the given peer or else the best, if it could do the case."""
    theirs = row["us"].get(peer or best_peer(row))
    return None if theirs is None else float(theirs / row["us"][OURS])


def speedups(rows: list[Row], peer: str | None = None) -> list[float]:
    return [ratio for row in rows if (ratio := speedup(row, peer)) is not None]


def mean(values: list[float]) -> float | None:
    return geometric_mean(values) if values else None


def by_family(rows: list[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["family"], []).append(row)
    return groups | {"all": rows}


def number(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def table(header: list[str], lines: Iterable[list[str]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["---:"] * (len(header) - text_columns)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *lines])


def conditions(results: Results) -> str:
    versions = ", ".join(f"{TITLES[name]} {text}" for name, text in results["versions"].items())
    threads = "one thread" if results["threads"] == 1 else f"{results['threads']} threads"
    buffers = ", buffers aligned as malloc's" if results.get("malloc") else ""
    return f"{results['cpu']}, {threads}{buffers}. {versions}."


def _over_floor(rows: list[Row]) -> float | None:
    return mean([row["us"][OURS] / row["floor"] for row in rows])


def _worst_first(rows: list[Row]) -> list[tuple[float, Row]]:
    """The cases that some peer can do, each with its speed-up over the best."""
    pairs = [(ratio, row) for row in rows if (ratio := speedup(row)) is not None]
    return sorted(pairs, key=lambda pair: pair[0])


def _losses(rows: list[Row]) -> list[tuple[float, Row]]:
    return [(ratio, row) for ratio, row in _worst_first(rows) if ratio < LOSS]


def _mean_and_count(ratios: list[float]) -> str:
    return f"{number(mean(ratios))} ({len(ratios)})" if ratios else "-"


def _summary_column(rows: list[Row], peers: list[str]) -> dict[str, str]:
    worst = (f"{number(ratio)} ({row['name']})" for ratio, row in _worst_first(rows))
    return {
        "Cases": str(len(rows)),
        **{f"vs {TITLES[peer]}": _mean_and_count(speedups(rows, peer)) for peer in peers},
        "vs best peer": _mean_and_count(speedups(rows)),
        "Time / floor": number(_over_floor(rows)),
        "Worst case vs best peer": next(worst, "-"),
        f"Cases under {LOSS}x": str(len(_losses(rows))),
    }


def _summary(races: list[tuple[str, Results]]) -> str:
    entered = {name for _, results in races for name in results["versions"]}
    peers = [name for name in TITLES if name in entered and name != OURS]
    columns = [_summary_column(results["rows"], peers) for _, results in races]
    lines = ([label, *(column[label] for column in columns)] for label in columns[0])
    figures = table(["", *(title for title, _ in races)], lines)
    return f"Geometric means, with the number of cases that the peer can run:\n\n{figures}"


def _family_line(family: str, rows: list[Row]) -> list[str]:
    over_best = speedups(rows)
    figures = [mean(over_best), min(over_best, default=None), mean(speedups(rows, "xnnpack"))]
    return [family, str(len(rows)), *map(number, figures), number(_over_floor(rows))]


def _family_table(rows: list[Row]) -> str:
    header = ["Family", "Cases", "vs best peer", "Worst case", "vs XNNPACK", "Time / floor"]
    return table(header, (_family_line(*group) for group in by_family(rows).items()))


def _loss_table(rows: list[Row]) -> str:
    lines = []
    for ratio, row in _losses(rows):
        peer = str(best_peer(row))
        times = [number(us, 1) for us in (row["us"][peer], row["us"][OURS], row["floor"])]
        lines.append([row["name"], row["family"], TITLES[peer], *times, number(ratio)])
    if not lines:
        return f"No case is under {LOSS}x the best peer."
    header = ["Case", "Family", "Best peer", "Peer µs", "Our µs", "Floor µs", "Speed-up"]
    return f"Cases under {LOSS}x the best peer:\n\n{table(header, lines, 3)}"


def markdown(races: list[tuple[str, Results]]) -> str:
    """The races side by side, and then each under its title."""
    parts = [_summary(races)]
    for title, results in races:
        rows = results["rows"]
        parts += [f"### {title}", conditions(results), _family_table(rows), _loss_table(rows)]
    return "\n\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="what `tools/bench race --json` wrote")
    files = parser.parse_args().files
    print(markdown([(path.stem, json.loads(path.read_text())) for path in files]))


if __name__ == "__main__":
    main()
