#!/usr/bin/env python3
"""Runs the benchmarks of this checkout and of another in turn, and prints this one's cost over the other's.

Flags that it does not know go to `tacverify bench`. Each checkout measures with its own code.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


class Side:
    """One checkout, with its program and the figures that it has measured."""

    def __init__(self, checkout, folder):
        self.checkout, self.folder, self.program = checkout, folder, folder / "tacverify"
        self.figures = {}  # one for each turn, by name and unit
        self.run("go", "build", "-trimpath", "-o", self.program, "./cmd/tacverify")

    def run(self, *command):
        done = subprocess.run(command, cwd=self.checkout, stdout=subprocess.PIPE)
        if done.returncode != 0:
            sys.exit(f"{command[0]} failed in {self.checkout}")
        return done.stdout

    def measure(self, flags):
        report = json.loads(self.run(self.program, "bench", "--json", "--rounds", "1", "--dir", self.folder, *flags))
        products = {(m["name"], m["product"]["unit"]): m["product"]["median"] for m in report["measures"]}
        for key, value in products.items():
            if value > 0:
                self.figures.setdefault(key, []).append(value)


def interval(costs):
    """Returns the narrowest range that holds the median of such costs with 95% confidence, by the sign test, or None."""
    n, ordered = len(costs), sorted(costs)
    beyond = [k for k in range(n // 2) if 2 * sum(math.comb(n, i) for i in range(k + 1)) <= 0.05 * 2**n]
    return (ordered[beyond[-1]], ordered[-1 - beyond[-1]]) if beyond else None


def verdict(costs):
    if interval(costs) is None:
        return "| too few turns"
    low, high = interval(costs)
    return f"{low:.2f}× to {high:.2f}× | " + ("higher" if low > 1 else "lower" if high < 1 else "no difference shown")


def compare(this, other):
    print("| measure | this | other | cost | 95% interval | verdict |\n| --- | --- | --- | --- | --- | --- |")
    for (name, unit), ours in this.figures.items():
        theirs = other.figures.get((name, unit))
        if theirs is None:
            print(f"| {name} | {statistics.median(ours):.4g} {unit} | not measured | | | |")
            continue
        costs = [b / a if unit.endswith("/s") else a / b for a, b in zip(ours, theirs)]
        print(f"| {name} | {statistics.median(ours):.4g} {unit} | {statistics.median(theirs):.4g} {unit} "
              f"| {statistics.median(costs):.2f}× | {verdict(costs)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("other", type=Path, help="the other checkout")
    parser.add_argument("--turns", type=int, default=9, help="how often each side runs; a verdict needs 6 (default: 9)")
    parser.add_argument("--dir", type=Path, help="a folder that keeps each side's large stores for the next run")
    options, flags = parser.parse_known_args()
    if options.turns < 1 or not (options.other / "cmd/tacverify").is_dir():
        parser.error("it needs a checkout of TAC, and at least one turn")
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.dir or Path(temporary)).resolve()
        this = Side(Path(__file__).resolve().parent.parent, Path(folder, "this"))
        other = Side(options.other, Path(folder, "other"))
        for turn in range(options.turns):
            for side in (other, this) if turn % 2 else (this, other):
                side.measure(flags)
    compare(this, other)


if __name__ == "__main__":
    main()
