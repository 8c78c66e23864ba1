"""Rerun the validation studies, and rewrite their tables in docs/validation.md."""

import argparse
import os
import re
import time
from pathlib import Path

from tests.validation import agreement, compatible, dif, methods, published, sites
from tests.validation.harness import REPETITIONS, Harness

PAGE = Path(__file__).parents[2] / "docs" / "validation.md"
PARTS = compatible.PARTS | methods.PARTS | sites.PARTS | published.PARTS | agreement.PARTS | dif.PARTS


def rewrite(name, tables):
    place = re.compile(rf"(<!-- {name} -->).*?(<!-- /{name} -->)", re.DOTALL)
    page, found = place.subn(lambda match: f"{match[1]}\n\n{tables}\n\n{match[2]}", PAGE.read_text(encoding="utf-8"))
    if found != 1:
        raise SystemExit(f"{PAGE.name} must hold one pair of markers for {name}.")
    PAGE.write_text(page, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.validation", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default all: {', '.join(PARTS)}")
    parser.add_argument("--repetitions", type=int, default=REPETITIONS, help=f"under {REPETITIONS}, only print")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in arguments.parts or PARTS:
        start = time.monotonic()
        tables = PARTS[name](Harness(arguments.repetitions, arguments.workers))
        print(f"## {name} ({time.monotonic() - start:.0f} s)\n\n{tables}\n", flush=True)
        if arguments.repetitions >= REPETITIONS:
            rewrite(name, tables)


if __name__ == "__main__":
    main()
