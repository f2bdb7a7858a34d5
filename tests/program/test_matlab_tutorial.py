"""The examples of docs/matlab.md, as printed."""

import math
import re

import numpy as np
import pytest
from array_files import save
from octave_session import SCRIPTS, octave, shared_octave  # noqa: F401
from project import ROOT

# ruff: noqa: F811

PAGE = (ROOT / "docs" / "matlab.md").read_text()
SHAPE = (12, 9, 7)


def printed(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def follow_tutorial(project, file="packed73.mat"):
    """Gives the cost, in the steps of the MATLAB script."""
    random = np.random.default_rng(1)
    e = random.normal(size=(*SHAPE, 3, 32)).view(complex).astype(np.complex64)
    sigma, body = random.uniform(0.2, 1, SHAPE), random.random(SHAPE) < 0.8
    tumour = np.zeros(SHAPE, bool)
    tumour[3:5, 2:4, 4:6] = True
    save(project, file, E=e, sigma=sigma, body=body, tumour=tumour)
    (project.folder / file).rename(project.folder / "patient.mat")
    project.write("hotspot.json", printed("json"))
    project.write("hotspot.c", printed("c"))
    fields = e.reshape(-1, 16, order="F")
    sigma, body, tumour = (array.ravel("F") for array in (sigma, body, tumour))
    healthy = body & ~tumour

    def hotspot(x):
        weights = x[:16] * np.exp(1j * x[16:])
        heat = sigma / 2 * (abs((fields @ weights).reshape(-1, 3, order="F")) ** 2).sum(axis=1)
        hottest = np.sort(heat[healthy])[-math.ceil(0.01 * healthy.sum()) :]
        return hottest.mean() / heat[tumour].mean()

    return hotspot


def test_the_cost_is_the_scripts(backend):
    hotspot = follow_tutorial(backend)
    x = np.r_[np.linspace(0.1, 1, 16), np.linspace(-3, 3, 16)]
    words = ["--at", ",".join(map(str, x)), "--devices", ",".join(backend.devices), "--json"]
    cost = backend.call("eval", "hotspot.json", *words).json["cost"]
    assert cost == pytest.approx(hotspot(x), rel=1e-5)


@pytest.mark.slow
def test_the_commands_work(project):
    hotspot = follow_tutorial(project)
    lines = [line.split(">")[0].split()[1:] for line in printed("sh").splitlines()]
    checked, evaluated, searched = (project.call(*words) for words in lines)
    plain = hotspot(np.r_[np.ones(16), np.zeros(16)])
    assert "The job is valid" in checked.stdout
    assert float(evaluated.stdout.split()[2]) == pytest.approx(plain, rel=1e-5)
    best = searched.json["best"]
    assert best["cost"] == pytest.approx(hotspot(np.array(best["x"])), rel=1e-5)
    assert best["cost"] < plain / 2


def test_the_scripts_work(octave, project):
    """The first block is the build, which the fixture has done."""
    hotspot = follow_tutorial(project, "v7.mat")
    _, first, function, pooled = SCRIPTS
    octave(first + "assert([x, fval, exitflag], [-sqrt(0.5), 0, -sqrt(0.5 / e), 1], 1e-3);")
    octave(function + pooled)
    plain = hotspot(np.r_[np.ones(16), np.zeros(16)])
    assert octave.numbers("", "plain") == pytest.approx([plain], rel=1e-5)
    for x, fval in ("x", "fval"), ("x2", "fval2"):
        *point, found, scripted = octave.numbers(
            "", f"[{x}, {fval}, hotspot({x}, E, sigma, body, tumour)]"
        )
        assert [found, scripted] == pytest.approx([hotspot(np.array(point))] * 2, rel=1e-4)
        assert found < plain / 2
