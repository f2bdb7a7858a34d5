"""The report of a job with `each`: what the result holds for it, and what Chromium draws."""

import copy
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from project import ROOT, Project, scalars, vector
from reports import CHROMIUM_FLAGS, SETTLE, draw, embedded_result

OUTPUT = {"arrays": "answers.npz", "report": "page.html"}
LINE = {"expression": "a*t + b - y", "least_squares": True}
MARKUP = "</script><img src=x onerror=f()>&amp;"
NO_FINITE_COST, NO_ROWS = 4, 5


def run(project, **keys):
    """Gives the result and its arrays."""
    project.algorithm = None
    project.job(**{"variables": scalars("a", "b"), "cost": LINE, "output": OUTPUT, **keys})
    return project.run(), dict(np.load(project.folder / "answers.npz"))


def lines(project, shape):
    """The keys for a line with noise in each problem, and the data."""
    random, t = np.random.default_rng(1), np.linspace(0, 1, 6)
    slope = np.linspace(-2, 3, np.prod(shape)).reshape(*shape, 1)
    noise = 10 ** random.uniform(-3, -1, (*shape, 1))
    data = {"t": t, "y": random.normal(slope * t + 1, noise)}
    return {"rows": project.rows(**data), "each": {"axes": len(shape), "of": ["y"]}}, data


@pytest.fixture(scope="module")
def volume(tmp_path_factory, environment):
    """Its long axes are not neighbours, and one is too long for a map. Most of it is masked."""
    project = Project(tmp_path_factory.mktemp("volume"), environment)
    keys, data = lines(project, (12, 3, 150))
    inside = np.random.default_rng(2).random((12, 3, 150)) < [[0.1], [0.7], [0.1]]
    inside[4, 1, 10], data["y"][4, 1, 10, 2] = True, np.nan
    keys["rows"] = project.rows(**data, inside=inside)
    keys["each"]["of"].append("inside")
    return (project, *run(project, **keys, where="inside"), data)


@pytest.fixture(scope="module")
def subjects(tmp_path_factory, environment):
    """The longest group has the best cost per row, but not the least cost."""
    project = Project(tmp_path_factory.mktemp("subjects"), environment)
    random, data, text = np.random.default_rng(3), {}, "subject,t,y\n"
    groups = {MARKUP: (8, 0.5), "long": (900, 0.01), "c": (5, 0.03), "d": (9, 0.08), "e": (7, 0.2)}
    for name, (count, noise) in groups.items():
        t = np.sort(random.random(count))
        data[name] = t, random.normal(2 * t - 1, noise)
        text += "".join(f"{name},{t},{y}\n" for t, y in zip(*data[name], strict=True))
    rows = project.write("rows.csv", text)
    return (project, *run(project, rows=rows, each={"by": "subject"}), data)


def assert_histogram(plot, values):
    edges = plot["edges"]
    assert plot["counts"] == np.histogram(values, edges)[0].tolist()
    assert (plot["below"], plot["above"]) == (sum(values < edges[0]), sum(values > edges[-1]))


def assert_fit(problem, t, y):
    fit, (a, b) = problem["fit"], problem["variables"].values()
    assert problem["rows"] == len(t)
    assert len(set(fit["rows"])) == min(len(t), 400)
    t, y = t[fit["rows"]], y[fit["rows"]]
    assert (fit["measured"], fit["curve"]["along"]) == ("y", "t")
    assert fit["columns"]["y"] == pytest.approx(y, rel=1e-5)
    assert fit["model"] == pytest.approx(a * t + b, rel=1e-5)
    assert fit["residual"] == pytest.approx(a * t + b - y, rel=1e-5)


def ranked(scores):
    """The indices of the least, the lower median and the greatest score that is a number."""
    order = np.argsort(scores, axis=None, kind="stable")[: np.isfinite(scores).sum()]
    return order[[0, (len(order) - 1) // 2, -1]].tolist()


def test_maps_and_histograms_equal_the_arrays(volume):
    _, result, arrays, _ = volume
    each, part = result["each"], np.s_[:, 1, ::2]
    assert each["map"] == {
        "axes": [0, 2],
        "origin": [0, 1, 0],
        "steps": [1, 2],
        "shape": [12, 75],
        "statuses": arrays["status"][part].ravel().tolist(),
    }
    assert {0, NO_FINITE_COST, NO_ROWS} <= set(each["map"]["statuses"])
    assert [(p["name"], p["log"]) for p in each["plots"]] == [("a", 0), ("b", 0), ("cost", 1)]
    for plot in each["plots"]:
        values = arrays[plot["name"]]
        drawn = np.array(plot["map"], float)
        assert drawn == pytest.approx(values[part].ravel(), rel=1e-5, nan_ok=True)
        assert_histogram(plot, values[arrays["status"] <= 2])


def test_the_fits_are_of_the_problems_own_rows(volume):
    _, result, arrays, data = volume
    problems = result["each"]["fits"]["problems"]
    assert [p["rank"] for p in problems] == ["best", "median", "worst"]
    assert [p["index"] for p in problems] == ranked(arrays["cost"])
    for problem in problems:
        assert problem["variables"]["a"] == arrays["a"].flat[problem["index"]]
        assert_fit(problem, data["t"], data["y"].reshape(-1, 6)[problem["index"]])


def test_groups_are_ranked_by_their_cost_per_row(subjects):
    _, result, arrays, data = subjects
    counts = [len(data[name][0]) for name in arrays["subject"]]
    problems = result["each"]["fits"]["problems"]
    assert [p["index"] for p in problems] == ranked(arrays["cost"] / counts)
    assert problems[0]["index"] != arrays["cost"].argmin()
    assert "map" not in result["each"]
    for problem in problems:
        assert_fit(problem, *data[problem["group"]])


@pytest.mark.parametrize(("count", "ranks"), [(1, ["best"]), (2, ["best", "worst"])])
def test_no_problem_is_drawn_twice(project, count, ranks):
    keys, data = lines(project, (1, count))
    project.rows(y=data["y"][:, [0] * count])
    each = run(project, **keys)[0]["each"]
    assert [(p["index"], p["rank"]) for p in each["fits"]["problems"]] == list(enumerate(ranks))
    assert each["plots"][0]["counts"] == [count]
    assert "map" not in each


def test_a_far_value_does_not_stretch_a_histogram(project):
    keys, data = lines(project, (300,))
    data["y"][7] += 4
    project.rows(**data)
    result, arrays = run(project, **keys)
    plot = result["each"]["plots"][1]
    assert plot["above"] >= 1
    assert plot["edges"][-1] < 2
    assert_histogram(plot, arrays["b"])


def test_fits_are_sampled_later_from_unchanged_files(project):
    keys, data = lines(project, (5,))
    during = run(project, **keys)[0]["each"]["fits"]
    result = project.run(output={})
    assert not any("fit" in problem for problem in result["each"]["fits"]["problems"])
    assert draw(project, result).json["warnings"] == []
    assert embedded_result(project.folder / "page.html")["each"]["fits"] == during

    data["y"][during["problems"][-1]["index"], 3] += 0.5
    for y, words in [(data["y"], "the cost has changed"), (data["y"][:2], "now has 2 problems")]:
        project.rows(y=y)
        assert words in draw(project, result).json["warnings"][0]
        fits = embedded_result(project.folder / "page.html")["each"]["fits"]
        assert set(fits) == {"problems", "missing"}
        assert not any("fit" in problem for problem in fits["problems"])


PREPARED = """
void prepare(const real *x, real *prepared)
{
    prepared[0] = 2 * x[0];
    prepared[1] = x[1];
}

real term(const real *p, const Row *row) { return p[0] * half[0] * row->t + p[1] - row->y; }
"""


def test_a_cost_file_with_a_table_is_drawn_without_its_missing_rows(backend):
    keys, data = lines(backend, (3,))
    t, y = np.float32(data["t"]), np.float32(data["y"])
    y[0, 1] = y[2, :2] = np.nan
    backend.rows(t=t, y=y)
    keys |= {"tables": backend.rows(half=np.float32([0.5])), "missing": "skip"}
    cost = {"code": PREPARED, "prepared": 2, "least_squares": True}
    during = run(backend, **keys, cost=cost)[0]["each"]["fits"]
    for problem in during["problems"]:
        fit, (a, b) = problem["fit"], problem["variables"].values()
        residuals = a * t + b - y[problem["index"]]
        assert fit["residual"] == pytest.approx(residuals[np.isfinite(residuals)], abs=1e-6)
    assert draw(backend, backend.run(output={})).json["warnings"] == []
    assert embedded_result(backend.folder / "page.html")["each"]["fits"] == during


def test_a_result_with_its_fits_needs_no_data_or_compiler(project, volume):
    project.environment["STARLING_CC"] = "absent"
    assert draw(project, volume[1]).json["warnings"] == []
    assert embedded_result(project.folder / "page.html") == volume[1]


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("each", [], "each must be an object"),
        ("each.count", 7000, "each.count does not suit each.shape"),
        ("each.shape.0", 0.5, "each.shape must have whole numbers"),
        ("each.by", {"onclick": "f()"}, "each.by must be text"),
        ("each.statuses.settled", "1", "each.statuses.settled must be a number"),
        ("each.variables.a", [{}], "each.variables.a[0].min is missing"),
        ("each.map.axes", [0, 3], "each.map.axes must have whole numbers from 0 to 2"),
        ("each.map.steps", [1], "each.map.steps must have 2 items"),
        ("each.map.shape", [12, 76], "each.map.statuses does not suit each.map.shape"),
        ("each.map.statuses.3", 7, "each.map.statuses must have whole numbers from 0 to 6"),
        ("each.plots.1.map", [1], "each.plots[1].map has 1 items"),
        ("each.plots.2.edges", [1], "each.plots[2] must have one more edge than counts"),
        ("each.problems", [{"index": 0}], "each.problems[0].status is missing"),
        ("each.fits.problems.1.index", 5400, "each.fits.problems[1].index is not that of a"),
        ("each.fits.problems.0.group", {}, "each.fits.problems[0].group must be text"),
        ("each.fits.problems.2.fit", {}, "each.fits.problems[2].fit.rows is missing"),
        ("each.fits.problems.2.fit.model", [], "each.fits.problems[2].fit.model has 0 items"),
    ],
)
def test_a_damaged_each_is_refused(project, volume, path, value, message):
    result = parent = copy.deepcopy(volume[1])
    *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    for step in steps:
        parent = parent[step]
    parent[last] = value
    assert f"the result is damaged: {message}" in draw(project, result, 2).stderr


def test_the_gallery_maps_a_phantom(project):
    optimize = pytest.importorskip("scipy.optimize")
    shutil.copytree(ROOT / "configs/gallery/relaxation-map", project.folder, dirs_exist_ok=True)
    subprocess.run([sys.executable, project.folder / "make_data.py"], check=True)
    each = project.run("--devices", "cpu")["each"]
    echo, signal, inside = (
        np.load(project.folder / f"{n}.npy") for n in ("echo", "signal", "inside")
    )
    maps = np.load(project.folder / "maps.npz")
    assert np.array_equal(maps["status"], np.where(inside, 0, NO_ROWS))
    for (row, column), t2 in {(40, 23): 80, (14, 23): 200, (29, 14): 40, (29, 33): 120}.items():
        assert maps["t2"][row - 2 : row + 3, column - 2 : column + 3].mean() == pytest.approx(
            t2, 0.01
        )
        y = signal[row, column]
        best = optimize.least_squares(lambda x, y=y: x[0] * np.exp(-echo / x[1]) - y, [800, t2])
        assert maps["cost"][row, column] == pytest.approx(2 * best.cost, 1e-6)
    assert embedded_result(project.folder / "maps.html")["each"] == each


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not shutil.which("chromedriver"):
        pytest.skip("no Chromium")
    options = webdriver.ChromeOptions()
    options.arguments.extend(CHROMIUM_FLAGS)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as opened:
        yield opened


def select(browser, selector, expression="e.innerText"):
    script = f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})"
    return browser.execute_script(script, selector)


def check_page(browser):
    """Checks the page on a phone and a desktop, and returns its text."""
    for width in (340, 1280):
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        browser.execute_async_script(SETTLE)
        assert browser.get_log("browser") == []
        assert select(browser, "html", "e.scrollWidth <= e.clientWidth") == [True]
        assert all(select(browser, ".plot", "e.firstChild && !/NaN|Infinity/.test(e.innerHTML)"))
    text = select(browser, "main")[0]
    assert not any(word in text for word in ("undefined", "null", "Infinity", "[object"))
    return text


def open_page(browser, project):
    browser.get((project.folder / "page.html").as_uri())
    return check_page(browser)


def sections(browser):
    return set(select(browser, "section", "e.id")) - {"devices", "settings"}


def assert_linear(places, values):
    line = np.polynomial.Polynomial.fit(values, places, 1)
    assert np.abs(line(np.asarray(values)) - places).max() < 0.1


def test_a_map_has_the_colours_of_its_scale(browser, volume):
    project, result, arrays, _ = volume
    text = open_page(browser, project)
    assert sections(browser) == {"values", "statuses", "fits"}
    assert "[:, 1, ::2]" in text
    status = arrays["status"][:, 1, ::2].ravel()
    keys = select(browser, ".legend span", "[e.innerText, e.firstChild.style.color]")
    assert [label for label, _ in keys] == ["no finite cost", "masked (no rows)"]

    for name, warp in [("a", np.asarray), ("cost", np.log)]:
        figure = f'[data-name="map of {name}"]'
        read = "[...e.getContext('2d').getImageData(0, 0, e.width, e.height).data]"
        pixels = np.reshape(select(browser, f"{figure} canvas", read), (-1, 4))[:, :3]
        for code, (_, colour) in zip((NO_FINITE_COST, NO_ROWS), keys, strict=True):
            assert {"rgb({}, {}, {})".format(*p) for p in pixels[status == code]} == {colour}
        stops = select(browser, f"{figure} .ramp", r"e.style.background.match(/\d+(?=[,)])/g)")
        stops = np.array(stops, float).reshape(-1, 3)
        low, _, high = select(browser, f"{figure} .ends span", r"+e.innerText.replace(/[≤≥]/, '')")
        values = warp(arrays[name][:, 1, ::2].ravel()[status <= 2])
        places = np.linspace(warp(low), warp(high), len(stops))
        wanted = np.transpose([np.interp(values, places, channel) for channel in stops.T])
        assert np.abs(pixels[status <= 2] - wanted).max() < 2.5

    point = """e.dispatchEvent(new PointerEvent("pointermove", {
        clientX: e.getBoundingClientRect().x + e.clientWidth * 5.5 / 75,
        clientY: e.getBoundingClientRect().y + e.clientHeight * 4.5 / 12}))"""
    select(browser, '[data-name="map of a"] canvas', point)
    assert select(browser, ".tip") == ["[4, 1, 10]\nno finite cost"]

    counts = np.bincount(arrays["status"].ravel())
    shown = select(browser, ".status .ends :first-child")
    assert [int(text.split()[0].replace(",", "")) for text in shown] == counts[counts > 0].tolist()
    for title, index in zip(select(browser, "#fits h3"), ranked(arrays["cost"]), strict=True):
        assert str([int(i) for i in np.unravel_index(index, arrays["cost"].shape)]) in title

    select(browser, "button, summary", "/Histograms|median/.test(e.innerText) && e.click()")
    check_page(browser)
    edges = result["each"]["plots"][2]["edges"]
    columns = '[data-name="histogram of cost"] rect'
    heights = select(browser, columns, "e.height.baseVal.value")
    assert_linear(heights, np.histogram(arrays["cost"], edges)[0])
    middles = select(browser, columns, "e.x.baseVal.value + e.width.baseVal.value / 2")
    assert_linear(middles, np.log(edges[1:]))


def test_groups_are_listed_and_their_labels_stay_text(browser, subjects):
    project, _, arrays, data = subjects
    open_page(browser, project)
    assert sections(browser) == {"values", "statuses", "fits", "problems"}
    assert select(browser, "img, [onerror], main script, canvas") == []
    rows = select(browser, "#problems tbody tr", "[...e.cells].map((cell) => cell.innerText)")
    assert [row[0] for row in rows] == arrays["subject"].tolist()
    for row, cost, a, error in zip(
        rows, *(arrays[k] for k in ("cost", "a", "a_error")), strict=True
    ):
        assert float(row[2]) == pytest.approx(cost, rel=1e-5)
        assert [float(n) for n in row[3].split("±")] == pytest.approx([a, error], abs=error / 10)
    assert select(browser, '[data-name="worst"] h3')[0].strip() == f"Worst: subject {MARKUP}"
    for axis, values in zip("xy", data[MARKUP], strict=True):
        dots = '[data-name="worst"] [data-name="data"] circle'
        assert_linear(select(browser, dots, f"e.c{axis}.baseVal.value"), values)


def test_a_long_vector_is_drawn_in_part(browser, project):
    variables = [*vector(30), {"name": "n", "min": 1, "max": 9, "type": "integer"}]
    result, arrays = run(
        project,
        variables=variables,
        rows=project.rows(y=np.array([[2.0], [5], [5]])),
        each={"axes": 1, "of": ["y"]},
        cost="100*abs(n - y) + x[0]^2",
        stop={"evaluations": 2000},
    )
    plots = result["each"]["plots"]
    assert [plot["name"] for plot in plots] == [*(f"x[{i}]" for i in range(8)), "n", "cost"]
    assert_histogram(plots[7], arrays["x"][:, 7])
    assert (plots[8]["edges"][0], plots[8]["counts"]) == (1.5, [1, 0, 0, 2])
    assert "9 of the 31 coordinates are drawn" in open_page(browser, project)
    assert sections(browser) == {"values", "statuses", "problems"}


def test_a_run_that_solved_nothing_shows_its_statuses(browser, project):
    keys, data = lines(project, (2, 2))
    project.rows(y=data["y"] * np.nan)
    project.algorithm = None
    project.job(variables=scalars("a", "b"), cost=LINE, output=OUTPUT, **keys)
    printed = project.call("run", "job.json", "--json", status=5).stdout
    draw(project, json.loads(printed))
    assert "no problem was solved" in open_page(browser, project)
    assert sections(browser) == {"statuses", "problems"}
