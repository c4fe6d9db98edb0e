"""Prints the results of a race as Markdown: by family, and the cases that we tie or lose."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

Row = dict[str, Any]

OURS = "stridepack"
TITLES = {
    "numpy": "NumPy",
    "torch": "PyTorch",
    "ort": "ONNX Runtime",
    "onednn": "oneDNN",
    "xnnpack": "XNNPACK",
    OURS: OURS,
}
# A smaller speed-up is within what one run differs from the next.
TIE = 1.1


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


def conditions(results: dict[str, Any]) -> str:
    versions = ", ".join(f"{TITLES[name]} {text}" for name, text in results["versions"].items())
    threads = "one thread" if results["threads"] == 1 else f"{results['threads']} threads"
    return f"{results['cpu']}, {threads}. {versions}."


def _family_line(family: str, rows: list[Row]) -> list[str]:
    over_best = speedups(rows)
    over_floor = [row["us"][OURS] / row["floor"] for row in rows]
    figures = [mean(over_best), min(over_best, default=None), mean(speedups(rows, "xnnpack"))]
    return [family, str(len(rows)), *map(number, figures), number(mean(over_floor))]


def _ties(rows: list[Row]) -> str:
    ranked = sorted((speedup(row) or TIE, at) for at, row in enumerate(rows))
    lines = []
    for ratio, at in ranked:
        row = rows[at]
        if ratio < TIE and (peer := best_peer(row)):
            times = [number(us, 1) for us in (row["us"][peer], row["us"][OURS], row["floor"])]
            lines.append([row["name"], row["family"], TITLES[peer], *times, number(ratio)])
    if not lines:
        return f"No case is under {TIE}x the best peer."
    header = ["Case", "Family", "Best peer", "Peer µs", "Our µs", "Floor µs", "Speed-up"]
    return f"Cases under {TIE}x the best peer:\n\n{table(header, lines, 3)}"


def markdown(results: dict[str, Any]) -> str:
    header = ["Family", "Cases", "vs best peer", "Worst case", "vs XNNPACK", "Time / floor"]
    families = table(header, (_family_line(*group) for group in by_family(results["rows"]).items()))
    return "\n\n".join([conditions(results), families, _ties(results["rows"])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what `tools/bench race --json` wrote")
    print(markdown(json.loads(parser.parse_args().results.read_text())))


if __name__ == "__main__":
    main()
