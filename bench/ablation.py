#!/usr/bin/env python3
"""Measures the default search with each of its parts left out.

It links a library for each part from a finished build. Needs the packages that search.py does.
"""

import argparse
import re
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from product import BENCH, print_table
from search_methods import starling
from search_suites import SUITES

from search import add_arguments, instances_of

ROOT = BENCH.parent

# The values of AUTO_WITHOUT in src/methods/auto/shares.c.
PARTS = {
    "nothing": "-1",
    "swarms": "ACTIVITY_SWARMS",
    "evolution": "ACTIVITY_EVOLUTION",
    "coordinates": "ACTIVITY_COORDINATES",
    "groups": "ACTIVITY_GROUPS",
    "restarts": "ACTIVITY_RESTARTS",
    "hops": "ACTIVITY_HOPS",
    "magnitudes": "ACTIVITY_MAGNITUDES",
    "adaptive shares": "ACTIVITIES",
}


def link(build: Path, part: str, folder: Path) -> Path:
    """The changed file comes first, so the linker takes only the others from the archive."""
    library = folder / f"{PARTS[part]}.so"
    exported = re.findall(r"(starling_\w+);", (ROOT / "src" / "starling.map").read_text())
    needed = (build / "libinner.la").read_text().split("dependency_libs='")[1].split("'")[0]
    line = [
        "cc",
        "-shared",
        "-fPIC",
        "-O2",
        "-std=c11",
        "-ffp-contract=off",
        "-fopenmp",
        "-D_GNU_SOURCE",
    ]
    line += [f"-I{include}" for include in (ROOT, ROOT / "src", ROOT / "include", build)]
    line += [f"-DAUTO_WITHOUT={PARTS[part]}", str(ROOT / "src" / "methods" / "auto" / "shares.c")]
    line += [*(f"-Wl,-u,{name}" for name in exported), str(build / ".libs" / "libinner.a")]
    subprocess.run([*line, *needed.split(), "-o", str(library)], check=True)
    return library


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        libraries = {part: link(arguments.build, part, Path(folder)) for part in arguments.parts}
        for name in arguments.suites:
            suite, rows = SUITES[name], []
            for part, library in libraries.items():
                # A process of the Python package loads one library only.
                with ProcessPoolExecutor(arguments.processes) as pool:
                    method = partial(starling, library, {})
                    rows.append([part, *suite.measure(method, instances_of(arguments, name), pool)])
            print_table(suite.title, ["Without", *suite.columns], rows)


if __name__ == "__main__":
    main()
