"""The manual's examples and links. Those in Python, MATLAB and C are run by their own tests."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from project import BUILD, ROOT, scalars, vector

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?```(\w*)\n(.*?)```", re.DOTALL)

# The pages' fragments of jobs go into this one, with the further keys that a fragment needs.
BASE = {"variables": scalars(*"abkxy", low=1) + [{**vector(1)[0], "name": "w"}], "cost": "a"}
LIMITS = """
void terms(const real *x, const Row *row, Terms *out) { out->hottest = row->t; }
double finish(const real *x, const Totals *total) { return x[0]; }
void limits(const real *x, double *c) { c[0] = c[1] = -x[0]; }
"""
NEEDS = {
    '"expression"': {"variables": BASE["variables"][:3] + BASE["variables"][5:], "rows": "fit.npz"},
    '"constraints"': {
        "variables": scalars(*"abxy"),
        "rows": "measured.csv",
        "cost": {"code": LIMITS, "totals": {"hottest": {"reduce": "min"}}},
    },
    '"generate"': {"cost": "a * z[2].re"},
}


def blocks(page, language):
    return [text for _, kind, text in BLOCK.findall(page.read_text()) if kind == language]


def shell(project, text):
    project.environment["PATH"] = f"{BUILD}{os.pathsep}{os.environ['PATH']}"
    return project.call("-ec", text, program="sh").stdout


def test_the_tutorial_runs_and_prints_what_it_shows(project):
    project.environment["STARLING_SOURCE"] = str(ROOT)
    printed, shown = "", []
    for name, language, text in BLOCK.findall((ROOT / "docs" / "tutorial.md").read_text()):
        if name:
            project.write(name, text)
        elif language == "sh":
            printed += shell(project, text)
        else:
            shown += text.splitlines()
    assert len(shown) == 4
    for line in shown:
        assert re.search(re.escape(line).replace("…", r"\d*"), printed), line
    assert (project.folder / "fit.html").stat().st_size


@pytest.fixture(scope="module")
def named_files(tmp_path_factory):
    """Those that the fragments mention."""
    folder = tmp_path_factory.mktemp("named")
    shutil.copy(ROOT / "configs" / "uptake.csv", folder / "measured.csv")
    np.savez(folder / "fit.npz", t=np.ones(4), y=np.ones(4), z=np.ones((4, 3), complex))
    np.save(folder / "field.npy", np.ones(2))
    pytest.importorskip("scipy.io").savemat(
        folder / "scan.mat", {"E": np.ones((2, 3, 4, 5)), "V": np.ones((2, 2, 2))}
    )
    (folder / "lab.csv").write_text("Time;Signal (V)\n1;2,5\n2;3,5\n")
    (folder / "gain.csv").write_text("1\n2\n")
    (folder / "make.c").write_text(blocks(ROOT / "docs" / "devices.md", "c")[0])
    (folder / "cost.cu").write_text("__global__ void cost(Batch batch) {}")
    with open(folder / "ct.raw", "wb") as file:
        file.truncate(512 * 512 * 90 * 2)
    code = """#include <starling/plugin.h>
    static int begin(const starling_plugin_device *d, void **state, char *message) { return 0; }
    static int evaluate(void *state, const starling_plugin_batch *b, char *message) { return 0; }
    const starling_plugin starling_plugin_entry = {1, STARLING_ON_CPU, begin, evaluate};"""
    words = ["cc", "-shared", "-fPIC", f"-I{ROOT}/include", "-xc", "-", "-o", folder / "cost.so"]
    subprocess.run(words, input=code, text=True, check=True)
    return folder


def fragments():
    for page in PAGES:
        for block in blocks(page, "json") if page.stem not in ("tutorial", "matlab") else ():
            if block.startswith("{"):
                yield block
            else:
                yield from (f"{{{part}}}" for part in re.split(r'\n(?=")', block))


@pytest.mark.parametrize(
    "fragment", list(fragments()), ids=lambda text: re.sub(r"\W+", "-", text)[1:40]
)
def test_each_piece_of_a_job_is_valid_and_compiles(double, named_files, fragment):
    for path in named_files.iterdir():
        (double.folder / path.name).symlink_to(path)
    needs = next((keys for word, keys in NEEDS.items() if word in fragment), {})
    devices = "cuda:0" if '"cuda"' in fragment else "cpu"
    double.environment.pop("STARLING_NVRTC")
    double.job(**{**BASE, **needs, **json.loads(fragment)}, devices=devices)
    assert any(double.command("check")["compiled"].values())


@pytest.mark.parametrize("name", ["commands", "reliability", "report"])
def test_the_commands_of_a_page_run(double, name):
    output = {"checkpoint": "fit.ckpt"} if name == "reliability" else None
    stop = {"iterations": 3, "target": 2}
    bench = {"seeds": 1, "seconds": 0.02} if name == "commands" else None
    double.job(**BASE, output=output, stop=stop, bench=bench, devices="cpu")
    lines = [block for block in blocks(ROOT / "docs" / f"{name}.md", "sh") if "starling " in block]
    assert shell(double, "".join(lines)) or (double.folder / "fit.html").exists()
    assert lines


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"
    if page.name != "README.md":
        assert f"(docs/{page.name})" in PAGES[0].read_text()
