"""Estimates cycles per byte: the instructions of a run, times llvm-mca's cycles for a sample."""

import argparse
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import traces


@dataclass
class Architecture:
    """llvm-mca's models, and patterns of the disassembly."""

    triple: str
    cpus: list[str]
    memory: str
    stack: str
    vector: str


X86 = Architecture(
    "x86_64", ["icelake-server", "znver4"], r"^(?!lea|nop).*\(", r"\(%rsp\)", r"%[xyz]mm"
)
ARM = Architecture(
    "aarch64", ["cortex-a55", "neoverse-n1"], r"\[(x|sp)", r"\[sp", r"\b[vqdshb]\d+\b"
)
ISAS = {"neon": ARM, "avx2": X86, "avx512": X86}
# Estimates of two instruction sets that are closer than this are a tie.
MARGIN = 1.1

Program = dict[int, tuple[str, str]]  # the function and the instruction at each address
Figures = dict[str, float]
Table = dict[str, Figures]  # by case


def run(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def disassemble(path: str) -> Program:
    program, function = {}, ""
    for line in run("llvm-objdump-19", "-dC", "--no-show-raw-insn", path).splitlines():
        if match := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            function = re.sub(r"\(anonymous namespace\)::|spk::|^void ", "", match[1])
        elif match := re.match(r" +([0-9a-f]+):\s+(.*)", line):
            text = re.sub(r"0x[0-9a-f]+ <.*", "0", re.sub(r"\s+(# |//).*", "", match[2]))
            program[int(match[1], 16)] = (function, " ".join(text.split()))
    return program


def simulate(code: list[str], architecture: Architecture, cpu: str, figure: str) -> float:
    # llvm-mca would charge 100 cycles for a call, whose body is in the trace already.
    text = "\n".join(line for line in code if not re.match(r"(call|ret|bl)[qr]?\b", line))
    options = [f"-mtriple={architecture.triple}", f"-mcpu={cpu}", "-iterations=1", "-all-views=0"]
    summary = run("llvm-mca-19", *options, "-summary-view", text=text + "\nnop\n")
    return float(re.findall(rf"{figure}: +([\d.]+)", summary)[0])


def analyse(trace: traces.Trace, program: Program, architecture: Architecture) -> Figures:
    code = [program[at][1] for at in trace.sample if at in program]
    figures = {"instructions": trace.count / trace.size}
    if len(code) < len(trace.sample) / 2:
        return figures  # The time goes to libc's memcpy.
    memory = [line for line in code if re.search(architecture.memory, line)]
    stack = [line for line in memory if re.search(architecture.stack, line)]
    vector = [line for line in memory if re.search(architecture.vector, line)]
    for cpu in architecture.cpus:
        cycles = simulate(code, architecture, cpu, "Total Cycles")
        figures[cpu] = figures["instructions"] * cycles / len(code)
    figures["memory-bound %"] = (
        100 * simulate(memory, architecture, cpu, "Block RThroughput") / cycles
    )
    figures["scalar access %"] = 100 * (1 - len(vector) / max(len(memory), 1))
    figures["vector spill %"] = 100 * sum(line in vector for line in stack) / len(code)
    return figures


def write_profile(path: Path, trace: traces.Trace, program: Program) -> str:
    """Lists the sampled instructions with their counts, and returns the hottest function."""
    lines, weights = [], Counter[str]()
    for at, count in sorted(Counter(trace.sample).items()):
        function, text = program.get(at, ("libc", "?"))
        lines += [] if function in weights else [f"\n{function}"]
        lines.append(f"{count:5} {at:8x}  {text}")
        weights[function] += count
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return re.sub(r"\([^()]*\)( const)?$", "", weights.most_common(1)[0][0])


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(cells)} |")
    print()


def print_cases(results: Table, functions: dict[str, str]) -> None:
    columns = list(dict.fromkeys(column for figures in results.values() for column in figures))
    rows = []
    for title, figures in results.items():
        cells = [f"{figures[c]:.{0 if '%' in c else 3}f}" if c in figures else "-" for c in columns]
        rows.append([title, *cells, f"`{functions[title]}`"])
    print_table(["case", *columns, "hottest function"], rows)


def print_summary(results: dict[str, Table]) -> None:
    titles = list(next(iter(results.values())))
    columns = [(isa, figure) for isa in results for figure in ["instructions", *ISAS[isa].cpus]]
    modelled = [t for t in titles if all(figure in results[isa][t] for isa, figure in columns)]
    groups: dict[str, list[str]] = {}
    for title in modelled:
        groups.setdefault(title.split("/")[0], []).append(title)
    rows = [
        [op, str(len(group))]
        + [f"{geometric_mean(results[isa][t][f] for t in group):.3f}" for isa, f in columns]
        for op, group in (groups | {"all": modelled}).items()
        if group
    ]
    print("Estimated instructions and cycles per byte, geometric mean, with all data in L1:\n")
    print_table(["operator", "cases", *(f"{isa} {figure}" for isa, figure in columns)], rows)
    if "avx2" in results and "avx512" in results:
        print_regressions(modelled, results["avx2"], results["avx512"])


def print_regressions(titles: list[str], avx2: Table, avx512: Table) -> None:
    rows = []
    for title in titles:
        ratios = [avx512[title][cpu] / avx2[title][cpu] for cpu in X86.cpus]
        if max(ratios) > MARGIN:
            rows.append([title, *(f"{ratio:.2f}" for ratio in ratios)])
    print(f"AVX-512 is estimated at over {MARGIN} times the cycles of AVX2 in {len(rows)} cases.\n")
    if rows:
        print_table(["case", *X86.cpus], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profiles", type=Path, help="folder for each case's hot instructions")
    parser.add_argument("--trace", nargs=3, action="append", metavar=("ISA", "PROBE", "LOG"))
    options = parser.parse_args()

    results: dict[str, Table] = {}
    for isa, probe, log in options.trace:
        program, functions, results[isa] = disassemble(probe), {}, {}
        with open(log) as lines:
            for trace in traces.read(lines, isa):
                results[isa][trace.title] = analyse(trace, program, ISAS[isa])
                profile = options.profiles / isa / f"{trace.title}.txt"
                functions[trace.title] = write_profile(profile, trace, program)
        if not functions:
            sys.exit(f"the probe ran no case on {isa}")
        print(f"## {isa}: estimated instructions and cycles per byte\n")
        print_cases(results[isa], functions)
    print("## Summary\n")
    print_summary(results)


if __name__ == "__main__":
    main()
