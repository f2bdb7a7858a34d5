"""A table gives the clean file's result however it was saved. Each quirk is tried with the others;
tests/unit/test_table.c has them one at a time."""

import itertools

import numpy as np
import pytest
from project import vector

TIMES, SIGNALS = [0.5, 1.25, 2.75, 3.5], [1234.25, -2.5, 0.003, 40.75]
DIALECTS = {
    "commas": (",", "."),
    "semicolons": (";", ","),
    "tabs": ("\t", ","),
    "spaces": (" ", "."),
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]
LINE_ENDS = ["\n", "\r\n", "\r"]


def saved(delimiter, mark, quirks):
    def number(value):
        return str(value).replace(".", mark)

    table = [[" Time " if "case" in quirks else "time", '"Signal (µV)"']]
    table += [[number(t), number(s)] for t, s in zip(TIMES, SIGNALS, strict=True)]
    if "text" in quirks:
        notes = ["note", "Müller", f'"a{delimiter} ""b"""', "2024-01-05", "n/a"]
        table = [[row[0], note, row[1]] for row, note in zip(table, notes, strict=True)]
    if "index" in quirks:
        table = [[str(k - 1) if k else '""', *row] for k, row in enumerate(table)]
    if "quotes" in quirks:
        table = [[cell if '"' in cell else f'"{cell}"' for cell in row] for row in table]
    lines = [delimiter.join(row) for row in table]
    if "gaps" in quirks:
        lines = [*lines[:3], "", *lines[3:], delimiter * (len(table[0]) - 1)]
    if "title" in quirks:
        lines = ["Run of 5 May", "# cold", "", *lines]
    return [f"sep={delimiter}", *lines] if "sep" in quirks else lines


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_pair_of_quirks_gives_the_clean_result(project, dialect):
    rows = {"time": "a.csv", "y": {"file": "a.csv", "column": "signal (µV)"}}
    project.job(variables=vector(1), rows=rows, cost="x[0]*time*y")
    every = ["case", "text", "index", "quotes", "gaps", "title", "sep"]
    choices = [*itertools.combinations(every, 2), every]
    for k, quirks in enumerate(choices):
        text = LINE_ENDS[k % 3].join(saved(*DIALECTS[dialect], quirks))
        (project.folder / "a.csv").write_bytes(text.encode(ENCODINGS[k % 5]))
        assert project.eval(1)["cost"] == pytest.approx(np.dot(TIMES, SIGNALS), rel=1e-15), quirks
