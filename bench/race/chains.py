"""Times chains of layout operators: fused through views, one by one, and in the peers."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from race import cases, report
from race.cases import Arrays, Case, random_array, zeros
from race.report import OURS, Row, number
from race.step import Step
from race.track import Track, parser

SEPARATE = "separate"


class Way:
    """One way through a chain: its steps, and the tensors that they end in."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.results: Arrays = []

    def apply(self, op: str, *inputs: np.ndarray, **parameters: Any) -> Arrays:
        case: Case = {"op": op, **parameters}
        self.steps.append(Step.of(case, list(inputs)))
        self.results = self.steps[-1].outputs
        return self.results

    def copy(self, source: np.ndarray, target: np.ndarray) -> None:
        self.steps.append(Step.of({"op": "copy"}, [source], [target]))


def copies(pairs: Any, results: Arrays) -> Way:
    way = Way()
    for source, target in pairs:
        way.copy(source, target)
    way.results = results
    return way


@dataclass
class Chain:
    """Every library tries every way. All but SEPARATE are fused."""

    ways: dict[str, Way]
    source: np.ndarray  # the part of the input that is needed
    wanted: Arrays


def focus() -> Chain:
    """Four step-2 slices of an image, joined on channels."""
    x = random_array([1, 3, 640, 640], np.float32)
    corners = [(0, 0), (1, 0), (0, 1), (1, 1)]
    phases = [x[..., row::2, column::2] for row, column in corners]

    separate = Way()
    parts = [
        separate.apply("strided_slice", x, index=f"..., {r}::2, {c}::2")[0] for r, c in corners
    ]
    separate.apply("concat", *parts, axis=1, sizes=[3] * 4)

    out = zeros([1, 12, 320, 320], x.dtype)
    four = copies(zip(phases, np.split(out, 4, 1), strict=True), [out])
    out = zeros(out.shape, x.dtype)
    source = x.reshape(3, 320, 2, 320, 2).transpose(4, 2, 0, 1, 3)
    one = copies([(source, out.reshape(source.shape))], [out])
    ways = {SEPARATE: separate, "four copies": four, "one copy": one}
    return Chain(ways, x, [np.concatenate(phases, 1)])


def qkv_heads() -> Chain:
    """Q, K and V split apart and laid out as 12 heads, with K transposed."""
    x = random_array([1, 197, 2304], np.float32)
    heads, perms = (1, 197, 12, 64), [(0, 2, 1, 3), (0, 2, 3, 1), (0, 2, 1, 3)]

    separate = Way()
    parts = separate.apply("split", x, axis=2, sizes=[768] * 3)
    separate.results = [
        separate.apply("transpose", part.reshape(heads), perm=perm)[0]
        for part, perm in zip(parts, perms, strict=True)
    ]

    views = [x.reshape(1, 197, 3, 12, 64)[:, :, n].transpose(perm) for n, perm in enumerate(perms)]
    outs = [zeros(view.shape, x.dtype) for view in views]
    fused = copies(zip(views, outs, strict=True), outs)
    return Chain({SEPARATE: separate, "three copies": fused}, x, views)


def frame_to_planes() -> Chain:
    """A crop of a 1080p BGRA frame, to planar RGB."""
    x = random_array([1080, 1920, 4], np.uint8)
    crop = x[220:860, 640:1280]

    separate = Way()
    [cropped] = separate.apply("slice", x, index="220:860, 640:1280")
    [rgb] = separate.apply("strided_slice", cropped, index="..., 2::-1")
    separate.apply("transpose", rgb, perm=[2, 0, 1])

    source = crop[..., 2::-1].transpose(2, 0, 1)
    out = zeros(source.shape, x.dtype)
    one = copies([(source, out)], [out])
    # Without a negative stride, which PyTorch and oneDNN cannot take.
    out = zeros(source.shape, x.dtype)
    three = copies(zip(source, out, strict=True), [out])
    ways = {SEPARATE: separate, "one copy": one, "three copies": three}
    return Chain(ways, crop, [np.stack([crop[..., channel] for channel in (2, 1, 0)])])


def kv_cache() -> Chain:
    """128 new tokens written head-major into a window of a cache."""
    x = random_array([1, 128, 8, 128], np.float16)
    first, second = (zeros([1, 8, 4096, 128], x.dtype)[:, :, 1000:1128] for _ in range(2))

    separate = Way()
    separate.copy(separate.apply("transpose", x, perm=[0, 2, 1, 3])[0], first)
    separate.results = [first]

    fused = copies([(x.transpose(0, 2, 1, 3), second)], [second])
    return Chain({SEPARATE: separate, "one copy": fused}, x, [x.swapaxes(1, 2)])


def crop_flip_pad() -> Chain:
    """A crop, flipped left to right and reflect-padded."""
    x = random_array([3, 512, 512], np.float32)
    flipped = x[:, 32:480, 32:480][..., ::-1]
    border = {"mode": "reflect", "before": [0, 4, 4], "after": [0, 4, 4]}

    separate = Way()
    [cropped] = separate.apply("slice", x, index=":, 32:480, 32:480")
    separate.apply("pad", *separate.apply("strided_slice", cropped, index="..., ::-1"), **border)

    fused = Way()
    fused.apply("pad", flipped, **border)
    return Chain(
        {SEPARATE: separate, "pad of a view": fused}, flipped, [cases.pad(border, flipped)]
    )


CHAINS: list[Callable[[], Chain]] = [focus, qkv_heads, frame_to_planes, kv_cache, crop_flip_pad]


def race(track: Track, name: str, chain: Chain) -> Row:
    entries = {}
    for title, way in chain.ways.items():
        for got, want in zip(way.results, chain.wanted, strict=True):
            np.testing.assert_array_equal(got, want, f"{name}, {title}")
        for library, entry in track.enter(f"{name}, {title}", way.steps).items():
            entries[f"{library}: {title}"] = entry
    written = sum(want.nbytes for want in chain.wanted)
    us, floor = track.time(entries, cases.bytes_touched(chain.source), written)
    return {"name": name, "us": us, "floor": floor}


def markdown(results: dict[str, Any]) -> str:
    lines, all_ratios = [], []
    for row in results["rows"]:
        us = dict(sorted(row["us"].items(), key=lambda item: item[1]))
        separate = us.pop(f"{OURS}: {SEPARATE}")
        fused = next(way for way in us if way.startswith(OURS))
        peer = next(way for way in us if not way.startswith(OURS))
        ratios = [separate / us[fused], us[peer] / us[fused], us[fused] / row["floor"]]
        times = [number(time, 1) for time in (us[fused], separate, us[peer], row["floor"])]
        library, peer_way = peer.split(": ")
        ways = [fused.split(": ")[1], f"{report.TITLES[library]}, {peer_way}"]
        lines.append([row["name"], *ways, *times, *map(number, ratios)])
        all_ratios.append(ratios)
    means = [number(report.mean(list(column))) for column in zip(*all_ratios, strict=True)]
    lines.append(["geometric mean", *[""] * 6, *means])
    header = ["Chain", "Fused as", "Best peer", "Fused µs", "Separate µs", "Peer µs", "Floor µs"]
    header += ["vs separate", "vs best peer", "Time / floor"]
    return f"{report.conditions(results)}\n\n{report.table(header, lines, 3)}"


def main() -> None:
    arguments = parser(__doc__)
    options = arguments.parse_args()
    if not {"numpy", "torch"} & set(options.peers.split(",")):
        arguments.error("--peers needs numpy or torch, which can do every chain")
    track = Track(options)
    rows = []
    for make in CHAINS:
        if re.search(options.only, make.__name__):
            rows.append(row := race(track, make.__name__, make()))
            for way, us in row["us"].items():
                print(f"{row['name']:18}{way:28}{us:9.1f} us", flush=True)
    print("\n" + markdown(track.record(rows)))


if __name__ == "__main__":
    main()
