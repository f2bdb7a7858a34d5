"""The manual's examples and links. Those in Python, MATLAB and C are run by their own tests."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from array_files import h5py, need, save_v73
from project import BUILD, ROOT, scalars, vector
from reports import embedded_result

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
    '"per"': {"rows": "washout.csv"},
    '"each"': {"swarm": {"algorithm": "auto"}},
    '"noisy"': {"swarm": {"algorithm": "auto"}},
    '"objectives"': {"swarm": {"algorithm": "auto"}},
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


def page_text(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def run_commands(project, block):
    """Runs a block of shell commands one by one. Gives each command with its stdout."""
    project.environment["PATH"] = f"{BUILD}{os.pathsep}{project.environment['PATH']}"
    commands = block.replace("\\\n", "").splitlines()
    return {line: project.call("-ec", line, program="sh").stdout for line in commands}


def printed_by(outputs, words):
    """The stdout of the only command that has these words."""
    (text,) = (text for command, text in outputs.items() if words in command)
    return text


def assert_shows(printed, shown):
    """The lines shown must be whole, consecutive lines of the output.

    An ellipsis stands for further digits after a digit, and otherwise for the rest of the line. A
    column's width may differ."""
    pattern = re.sub(r"(?<=\d)…", r"\\d*", re.escape(shown)).replace("…", ".*")
    pattern = re.sub(r"(\\ ){2,}", " +", pattern)
    assert re.search("^" + pattern.replace(r"\.\.\.", ".*"), printed, re.MULTILINE), printed


def best_of(printed):
    """The best cost and point in the text that `run` prints."""
    point = re.findall(r"^  \S+ = (\S+)", printed, re.MULTILINE)
    return float(re.match(r"best cost +(\S+)", printed)[1]), [*map(float, point)]


def bench_rows(printed):
    """The devices and the swarm size of each row in the table that `bench` prints."""
    header, *rows = printed.split("\n\n")[0].splitlines()
    assert header.split()[:3] == ["devices", "size", "iteration"]
    return [tuple(row.split()[:2]) for row in rows]


def follow_tutorial(project, page):
    """Writes its files, runs its commands and checks what it shows. Gives each one's stdout."""
    project.environment["STARLING_SOURCE"] = str(ROOT)
    outputs, latest, shown = {}, {}, 0
    for name, language, text in BLOCK.findall(page_text(page)):
        if name:
            project.write(name, text)
        elif language == "sh":
            outputs |= (latest := run_commands(project, text))
        else:
            assert_shows("".join(latest.values()), text)
            shown += 1
    assert shown
    return outputs


def test_the_tutorial_on_intervals_prints_what_it_shows(project):
    follow_tutorial(project, "fit-tutorial")
    assert len(embedded_result(project.folder / "washout.html")["fit"]["curve"]["series"]) == 4


def test_the_tutorial_prints_what_it_shows_and_does_what_it_says(project):
    outputs = follow_tutorial(project, "tutorial")
    columns = re.findall(r"^ +\d+ +(\w+) +number", printed_by(outputs, "inspect"), re.MULTILINE)
    assert columns == ["t", "y"]
    t, y = np.loadtxt(project.folder / "measured.csv", delimiter=",", skiprows=2, unpack=True)

    def misses(height, rate, offset):
        return abs(height * (1 - np.exp(-rate * t)) + offset - y)

    def robust(*point):
        return np.where(misses(*point) < 3, misses(*point) ** 2, 6 * misses(*point) - 9).sum()

    cost, point = best_of(printed_by(outputs, "output.report"))
    assert cost == pytest.approx((misses(*point) ** 2).sum(), rel=1e-12)
    assert embedded_result(project.folder / "fit.html")["best"]["x"] == point
    assert "8 of 8 agree with the best" in printed_by(outputs, "swarm.runs=8")

    evaluated = float(printed_by(outputs, "--at 240,0.035,12").removeprefix("cost = "))
    assert evaluated == pytest.approx(robust(240, 0.035, 12), rel=1e-12)
    robust_cost, robust_point = best_of(printed_by(outputs, "run job.json --set 'cost="))
    assert robust_cost == pytest.approx(robust(*robust_point), rel=1e-12)
    assert robust_cost < robust(*point)

    assert re.search(r"^cpu +\d+ thread", printed_by(outputs, "starling devices"), re.MULTILINE)
    assert printed_by(outputs, "starling check").startswith("The job is valid")
    resumed = printed_by(outputs, "stop.iterations=200")
    assert_shows(resumed, "stopped by   iterations, at iteration 200\n")
    assert_shows(resumed, "resumed      from iteration 20\n")
    assert {size for _, size in bench_rows(printed_by(outputs, "starling bench"))} == {"32", "256"}


def test_inspect_prints_the_listing_that_the_manual_shows(project):
    need("HDF5")
    path = project.folder / "scan.mat"
    save_v73(path, {"notes": "text"})
    # The arrays' space is reserved but never written, so the 4 GiB take no room on disk.
    reserved = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    reserved.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    with h5py.File(path, "r+") as file:
        for name, shape, kind, matlab_class in [
            ("E", (256, 256, 128, 4, 16), [("real", "f4"), ("imag", "f4")], "single"),
            ("mask", (256, 256, 128), "u1", "logical"),
        ]:
            array = file.create_dataset(name, shape[::-1], kind, dcpl=reserved)
            array.attrs["MATLAB_class"] = np.bytes_(matlab_class)
    command, shown = re.search(r"```\w*\n\$ (.*?\n)(.*?)```", page_text("commands"), re.S).groups()
    (printed,) = run_commands(project, command).values()
    path.unlink()
    assert_shows(printed, shown)
    assert printed.count("\n") == shown.count("\n")


def run_page(project, name):
    page = ROOT / "docs" / f"{name}.md"
    return run_commands(project, "".join(b for b in blocks(page, "sh") if "starling " in b))


def test_the_bench_example_has_a_row_for_each_set_of_devices_and_size(double):
    double.job(**BASE, stop={"iterations": 3, "target": 2}, bench={"seeds": 1, "seconds": 0.02})
    rows = bench_rows(printed_by(run_page(double, "commands"), "starling bench"))
    sets = ("cpu", "cuda:0", "cuda:0,cuda:1")
    assert rows == [(devices, size) for devices in sets for size in ("64", "1024")]


def test_the_resume_example_starts_and_then_goes_further(project):
    keys = blocks(ROOT / "docs" / "reliability.md", "json")[0]
    stop = {"iterations": 3, "stall_iterations": 20}
    project.job(**BASE, **json.loads(f"{{{keys}}}"), stop=stop)
    first, second = run_page(project, "reliability").values()
    assert_shows(first, "stopped by   iterations, at iteration 3\n")
    assert "resumed" not in first
    assert_shows(second, "resumed      from iteration 3\n")
    iterations = [int(row["iteration"]) for row in project.history("fit.csv")]
    assert iterations == list(range(len(iterations))) and len(iterations) > 20


def test_a_crash_is_reported_as_the_manual_shows(project):
    """The manual's cost reads address 0x10 on its 8th line. Only the iteration may differ."""
    code = "static int calls;" + "\n" * 7
    code += "real cost(const real *x) { return ++calls > 99 ? *(volatile real *)16 : *x; }"
    swarm = {"size": 2, "seed": 1, "algorithm": "auto"}  # which evaluates one batch at a time
    project.environment["OMP_NUM_THREADS"] = "1"
    project.job(variables=scalars("a"), cost={"code": code}, swarm=swarm, devices="cpu")
    (shown,) = (b for b in blocks(ROOT / "docs" / "reliability.md", "text") if "crashed" in b)
    failed = project.call("run", "job.json", "--json", status=4)
    iteration = f"iteration {failed.json['iterations'] + 1}"
    assert_shows(failed.stderr, re.sub(r"iteration \d+", iteration, shown))


def test_the_report_example_draws_the_result_that_it_saved(project):
    project.job(**BASE, stop={"iterations": 3})
    assert printed_by(run_page(project, "report"), "starling report") == "Wrote fit.html\n"
    result = json.loads((project.folder / "result.json").read_text())
    assert result["iterations"] == 3
    assert embedded_result(project.folder / "fit.html")["best"] == result["best"]


@pytest.fixture(scope="module")
def named_files(tmp_path_factory):
    """A folder with the files that the manual's fragments of jobs name."""
    folder = tmp_path_factory.mktemp("named")
    shutil.copy(ROOT / "configs" / "uptake.csv", folder / "measured.csv")
    shutil.copy(ROOT / "configs" / "washout.csv", folder)
    np.savez(folder / "fit.npz", t=np.ones(4), y=np.ones(4), z=np.ones((4, 3), complex))
    np.save(folder / "field.npy", np.ones(2))
    for name, shape in {"echo": 5, "images": (2, 3, 4, 5), "mask": (2, 3, 4)}.items():
        np.save(folder / f"{name}.npy", np.ones(shape))
    arrays = {"E": np.ones((2, 3, 4, 5)), "V": np.ones((2, 2, 2))}
    arrays["scan"] = {"probe": {"E": np.ones(3)}}
    pytest.importorskip("scipy.io").savemat(folder / "scan.mat", arrays)
    (folder / "sweep.txt").write_text("Note\n" * 26 + "Freq,Zre\n" + "1,2\n" * 13 + "End\n")
    (folder / "lab.csv").write_text("Time;Signal (V)\n1;2,5\n2;3,5\n")
    (folder / "simulate.c").write_text(blocks(ROOT / "docs" / "noise.md", "c")[0])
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
        for block in (
            blocks(page, "json") if page.stem not in ("tutorial", "fit-tutorial", "matlab") else ()
        ):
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
    checked = double.command("check")
    has_nvrtc = not any(re.search("NVRTC.* was not found", text) for text in checked["warnings"])
    if '"command"' in fragment:
        assert checked["warnings"] == []
        return
    if devices != "cpu" and not has_nvrtc:
        pytest.skip("no NVRTC")
    assert checked["compiled"] == {"cpu": devices == "cpu", "gpu": has_nvrtc}
    assert len(checked["warnings"]) == (0 if has_nvrtc else 1)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_has_its_file_and_heading(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"
    if page.name != "README.md":
        assert f"(docs/{page.name})" in PAGES[0].read_text()
