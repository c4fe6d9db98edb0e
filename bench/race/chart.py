"""Draws the results of a race: the speed-up over the best peer, and the distance to the floor."""

import argparse
import json
import textwrap
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from race import report
from race.report import OURS, Row

BLUE, PALE_BLUE, GRAY = "#1b5fa8", "#b7d3f0", "#b4b4b4"


def draw_speedups(axes: Any, groups: dict[str, list[Row]]) -> None:
    for y, (family, rows) in enumerate(groups.items()):
        ratios = report.speedups(rows)
        mean = geometric_mean(ratios)
        axes.barh(y, mean - 1, 0.7, left=1, color=BLUE if family == "all" else PALE_BLUE)
        if family != "all":
            axes.plot(ratios, y + np.linspace(-0.2, 0.2, len(ratios)), ".", color=BLUE, ms=5)
        at_edge = axes.get_yaxis_transform()
        axes.text(1.01, y, f"{mean:.1f}x", transform=at_edge, va="center", weight="bold")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(groups)), [f"{name} ({len(rows)})" for name, rows in groups.items()])
    axes.invert_yaxis()
    axes.set_title("Speed-up over the best peer, case by case\n(higher is better)")


def draw_floors(axes: Any, groups: dict[str, list[Row]]) -> None:
    sides = [("best peer", GRAY, -0.19, report.best_peer), (OURS, BLUE, 0.19, lambda _: OURS)]
    for label, color, shift, library in sides:
        means = [
            geometric_mean(row["us"][library(row)] / row["floor"] for row in rows)
            for rows in groups.values()
        ]
        bars = axes.barh(np.arange(len(means)) + shift, means, 0.38, color=color, label=label)
        axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
    axes.margins(x=0.12)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.legend(frameon=False, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.06))
    axes.set_title("Time over the memory floor\n(lower is better)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what `tools/bench race --json` wrote")
    parser.add_argument("image", type=Path, help="an .svg or .png file")
    options = parser.parse_args()
    results = json.loads(options.results.read_text())
    groups = report.by_family([row for row in results["rows"] if report.best_peer(row)])

    # With a fixed salt and no date, the same results give the same file.
    matplotlib.rcParams.update({"svg.hashsalt": OURS, "font.size": 10, "axes.titlesize": 11})
    figure = Figure(figsize=(9.5, 4.8), layout="constrained")
    speedups, floors = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    draw_speedups(speedups, groups)
    draw_floors(floors, groups)
    for axes in (speedups, floors):
        axes.axvline(1, color="black", linewidth=0.8, zorder=0)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False)
    caption = f"Bars are geometric means, and dots are cases. {report.conditions(results)}"
    figure.supxlabel(textwrap.fill(caption, 140), fontsize=8, color="dimgray")
    figure.savefig(options.image, dpi=120, metadata={"Date": None})


if __name__ == "__main__":
    main()
