"""Runs the benchmarks and prints Markdown tables. Arguments pick cases by part of their name."""

import importlib
import sys
import tempfile
from pathlib import Path

from harness import CASES, Cell


def print_table(rows: list[dict[str, str]]) -> None:
    names = max(rows, key=len)
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")
    for row in rows:
        print(f"| {' | '.join(row.get(name, '') for name in names)} |", flush=True)


def main() -> None:
    for module in sorted(Path(__file__).parent.glob("in_*.py")):
        importlib.import_module(module.stem)
    chosen = [name for name in CASES if any(word in name for word in sys.argv[1:] or [""])]
    if not chosen:
        sys.exit(f"No such case; there are: {', '.join(CASES)}")
    for name in chosen:
        results = []
        with tempfile.TemporaryDirectory() as scratch:
            for result in CASES[name](Path(scratch)):
                print(*result.columns().values(), sep=" | ", file=sys.stderr)
                results.append(result)
        results.sort(key=lambda it: -it.distance() if isinstance(it, Cell) else 0)
        print_table([result.columns() for result in results])


if __name__ == "__main__":
    main()
