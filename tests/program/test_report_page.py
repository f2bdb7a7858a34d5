"""The report in Chromium. Drawn values are read off the axes, as a person would read them."""

import json
import shutil

import numpy as np
import pytest
from fit_references import bounded, fit_job, noise
from project import scalars
from reports import CHROMIUM_FLAGS, SETTLE, draw, stored

webdriver = pytest.importorskip("selenium.webdriver")
pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="no Chromium")

FAULTS = """
const page = document.documentElement, faults = [];
if (page.scrollWidth > page.clientWidth) faults.push("the page is too wide");
for (const plot of document.querySelectorAll(".plot")) {
  if (!plot.firstChild || /NaN|Infinity/.test(plot.innerHTML)) faults.push(plot.outerHTML);
  const box = plot.getBoundingClientRect();
  for (const part of plot.querySelectorAll("text, circle, rect")) {
    const { left, right, top, bottom } = part.getBoundingClientRect();
    if (Math.max(box.left - left, right - box.right, box.top - top, bottom - box.bottom) > 4)
      faults.push(part.outerHTML);
  }
}
const text = document.querySelector("main").innerText;
return faults.concat(text.match(/.*(NaN[^ ]|undefined|Infinity|null).*/g) ?? []);
"""
MARKS = """
const [figure, layer, axis] = arguments;
const root = document.querySelector(`figure[data-name="${figure}"]`);
const ticks = [...root.querySelectorAll(`.tick.${axis}`)];
const dots = [...root.querySelectorAll(`.dots[data-name="${layer}"] circle`)];
return [ticks.map((tick) => tick.textContent),
        ticks.map((tick) => +tick.firstChild.getAttribute(axis + 1)),
        dots.map((dot) => +dot.getAttribute("c" + axis))];
"""
UNITS = {"k": "e3", "M": "e6", "G": "e9", " µs": "e-6", " ms": "e-3", " s": "", ",": ""}


def value_of(label):
    for unit, power in UNITS.items():
        label = label.replace(unit, power)
    return float(label)


class Page:
    def __init__(self, browser, project):
        self.browser, self.project = browser, project

    def view(self, width, scheme="light"):
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def check(self):
        self.browser.execute_async_script(SETTLE)
        assert self.browser.get_log("browser") == []
        assert self.browser.execute_script(FAULTS) == []

    def open(self, result=None):
        """Checks the page on a phone and a desktop, and returns its text."""
        if result:
            draw(self.project, result)
        address = (self.project.folder / "page.html").as_uri()
        self.browser.get_log("performance")
        self.view(340, "dark")
        self.browser.get(address)
        self.check()
        self.view(1280)
        self.check()
        log = [json.loads(e["message"])["message"] for e in self.browser.get_log("performance")]
        asked = {e["params"]["request"]["url"] for e in log if e["method"].endswith("WillBeSent")}
        assert asked - {"data:,"} == {address}
        return self.text("main")[0]

    def all(self, selector, expression):
        script = f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})"
        return self.browser.execute_script(script, selector)

    def text(self, selector):
        return self.all(selector, "e.innerText")

    def press(self, label):
        assert any(self.all("button, summary", f"e.innerText === '{label}' && !e.click()"))
        self.check()

    def assert_dots(self, figure, layer, axis, values):
        labels, places, dots = self.browser.execute_script(MARKS, figure, layer, axis)
        ticks = np.array([value_of(label) for label in labels])
        assert len(ticks) >= 2
        misses = []
        for warp in (np.asarray, lambda v: np.log(np.abs(v) + 1e-300)):
            line = np.polynomial.Polynomial.fit(warp(ticks), places, 1)
            misses.append(np.abs(line(warp(np.r_[ticks, values])) - np.r_[places, dots]).max())
        assert min(misses) < 0.1


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.arguments.extend(CHROMIUM_FLAGS)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as opened:
        yield opened


@pytest.fixture
def page(browser, project):
    return Page(browser, project)


def test_a_fit_is_drawn_over_its_data(page):
    result = stored("1-fit")
    fit, trace, best = result["fit"], result["trace"], result["best"]
    assert f"{best['cost']:.10g}" in page.open(result)
    page.assert_dots("fit", "data", "x", fit["columns"]["t"])
    page.assert_dots("fit", "data", "y", fit["columns"]["y"])
    page.assert_dots("residuals", "residual", "y", fit["residual"])
    page.assert_dots("cost", "milestones", "x", trace["evaluations"])
    page.assert_dots("cost", "milestones", "y", trace["cost"])
    for name, text in zip(best["variables"], page.text("#variables .item[data-name]"), strict=True):
        shown, value, _, error = text.split()[:4]
        assert shown == name
        assert float(error) == pytest.approx(best["standard_errors"][name], rel=0.05)
        assert float(value) == pytest.approx(best["variables"][name], abs=float(error) / 10)

    curve = page.all('[data-name="fit"] .line path', "e.getAttribute('d')")[0]
    x, y = np.array([point.split(",") for point in curve[1:].split("L")], float).T
    dots = page.all('[data-name="data"] circle', "[e.cx.baseVal.value, e.cy.baseVal.value]")
    across, up = np.array(dots).T
    assert np.corrcoef(up - np.interp(across, x, y), fit["residual"])[0, 1] > 0.999

    page.press("Model")
    page.assert_dots("fit", "data", "x", fit["model"])
    page.press("Seconds")
    page.assert_dots("cost", "milestones", "x", trace["seconds"])
    page.press("Gap")
    dot = page.browser.find_elements("css selector", '[data-name="residual"] circle')[7]
    page.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", dot)
    webdriver.ActionChains(page.browser, duration=0).move_to_element(dot).perform()
    assert page.text(".tip")[0].startswith("row 8\n")


def test_each_kind_of_variable_is_placed_within_its_bounds(page):
    result = stored("1-kinds")
    ends = result["best"]["variables"]
    text = page.open(result)
    shares = page.all(".gauge .mark", "parseFloat(e.style.left) / 100")
    expected = [np.log10(ends["rate"]) / 6 + 1, (ends["n"] - 1) / 11, (ends["phase"] + 3) / 6]
    assert shares == pytest.approx([*expected, 0.5, 0, 0.5], abs=1e-5)
    assert page.all(".item:has(.flag)", "e.dataset.name") == ["wall"]
    pressed = [abs(value) > 1 - 2e-6 for value in ends["w"]]
    assert f"{sum(pressed)} at a bound" in text
    page.assert_dots("ends of w", "at a bound", "x", np.flatnonzero(pressed))
    page.assert_dots("ends of w", "inside", "y", np.delete(ends["w"], pressed))
    page.press("All values")
    values = page.text(".vector td:nth-child(2)")
    assert [float(value) for value in values] == pytest.approx(ends["w"], rel=1e-5)

    others = sorted(run["cost"] for run in result["runs"]["each"] if not run["agrees"])
    page.assert_dots("runs", "ended elsewhere", "y", others)
    devices = result["devices"]
    assert page.all(".device .fill", "parseFloat(e.style.width) / 100") == pytest.approx(
        [
            share
            for device in devices
            for share in (
                device["evaluations"] / result["evaluations"],
                device["busy_seconds"] / result["seconds"]["search"],
            )
        ],
        abs=1e-5,
    )


def test_a_benchmark_is_drawn_against_the_size(page):
    result = stored("1-bench")
    text = page.open(result)
    assert f"{result['recommended']['size']:,} on {result['recommended']['devices']}" in text
    assert "Skipped: " in text
    for devices in ("cpu/1", "cpu/2"):
        cells = [c for c in result["results"] if c["devices"] == devices and "skipped" not in c]
        page.assert_dots("median_cost", devices, "x", [cell["size"] for cell in cells])
        for key in ("evaluations_per_second", "iteration_seconds", "median_cost"):
            page.assert_dots(key, devices, "y", [cell[key] for cell in cells])
    empty = {**result, "results": [], "recommended": None, "target": None, "interrupted": True}
    assert "The benchmark was interrupted" in page.open(empty)


@pytest.mark.parametrize(
    ("cost", "keys", "status", "words"),
    [
        ({"expression": "1 - a^2", "maximize": True}, {}, 0, "Highest cost"),
        ("a", {"stop": {"iterations": 0}}, 0, "at its iteration limit"),
        ("a", {"constraints": ["a >= 7"]}, 5, "misses the constraints by 1."),
        ("log(a - 7)", {"swarm": {"runs": 2}}, 5, "No cost was finite"),
    ],
)
def test_runs_of_every_outcome(page, cost, keys, status, words):
    job = {"variables": scalars("a"), "cost": cost, "stop": {"iterations": 9}, **keys}
    page.project.job(**job, output={"report": "page.html"})
    result = page.project.call("run", "job.json", "--json", status=status).json
    assert words in page.open()
    if result["best"]["x"]:
        page.assert_dots("cost", "milestones", "y", result["trace"]["cost"])


@pytest.mark.parametrize(
    "costs",
    [(-1e-9, -1e3), (1, 1 - 1e-11), (1e300, 1e-300), (1.7e308, -1.7e308), (0, 0), (1e5, 0)],
    ids=str,
)
def test_costs_of_every_size(page, costs):
    result = stored("1-fit")
    space = np.geomspace if costs[0] * costs[1] > 0 else np.linspace
    drawn = (2 * space(costs[0] / 2, costs[1] / 2, len(result["trace"]["cost"]))).tolist()
    result["trace"]["cost"], result["best"]["cost"] = drawn, drawn[-1]
    del result["fit"], result["problem"]["least_squares"]
    page.open(result)
    heights = page.all('[data-name="milestones"] circle', "e.cy.baseVal.value")
    assert len(heights) == len(drawn)
    assert all(np.sign(np.diff(heights)) == (costs[0] > costs[1]))


def test_runs_that_ended_early_or_were_resumed(page):
    result = {**stored("1-fit"), "resumed_from": 1234, "fit": {}}
    text = page.open({**result, "stop": "error", "error": {"status": 4, "message": "cuda:0 hung"}})
    assert "The run failed. cuda:0 hung" in text
    assert "iteration 1,234" in text
    assert "The fit is not drawn" in text
    least = {key: result[key] for key in ("best", "iterations", "evaluations")}
    assert "The run was interrupted" in page.open({**least, "stop": "interrupted"})


@pytest.mark.parametrize("name", ["1-fit", "1-kinds", "1-bench"])
def test_markup_stays_text(page, name):
    markup = "<!--<script></script ><img src=x onerror=f()>\"'&amp;" + "w" * 90

    def marked(node):
        if isinstance(node, dict):
            return {(k + markup if k in ("t", "y") else k): marked(v) for k, v in node.items()}
        if isinstance(node, list):
            return [marked(item) for item in node]
        return node + markup if isinstance(node, str) else node

    assert markup in page.open(marked({**stored(name), "warnings": ["w"]}))
    assert page.all("img, [onerror], main script", "e.outerHTML") == []


def test_groups_correlations_and_profiles(page, project):
    t, names = np.tile(np.linspace(0, 4, 9), 2), np.repeat(["<b>x</b>", "__proto__"], 9)
    y = np.repeat([3, 5], 9) * np.exp(-t) + noise(18, 0.05)
    variables = bounded(a=(0, 9, {"per": "g"}), k=(0, 5))
    keys = {"output": {"intervals": 0.9}}
    fit_job(project, variables, "a*exp(-k*t) - y", {"t": t, "y": y, "g": names}, **keys)
    result = project.run()
    best, text = result["best"], page.open(result)
    assert len(page.all('figure[data-name="fit"] .line', "1")) == 2
    page.assert_dots("fit", "data", "y", y)
    assert "a[<b>x</b>]" in text and "a[__proto__]" in text
    shown = [float(cell) for cell in page.text(".shaded")]
    assert shown == pytest.approx(np.array(best["correlations"])[[1, 2, 2], [0, 0, 1]], abs=6e-4)
    ends = [float(end) for end in page.text(".interval")[1].split(" to ")]
    assert ends == pytest.approx(best["intervals"]["a"]["__proto__"], abs=0.001)
    page.assert_dots(
        "profile of k", "searched", "x", sorted(result["profiles"]["each"][0]["values"])
    )


@pytest.mark.parametrize(("shape", "kind", "plots"), [((20,), complex, 2), ((3, 20), float, 1)])
def test_several_residuals_in_a_row(page, project, shape, kind, plots):
    t = np.linspace(0, 4, np.prod(shape)).reshape(shape)
    factor = "(1 + 2j)" if kind is complex else "1"
    y = (3 * np.exp(-t) + noise(shape, 0.05)) * (1 + 2j if kind is complex else 1)
    fit_job(project, bounded(a=(0, 9), k=(0, 5)), f"{factor}*a*exp(-k*t) - y", {"t": t, "y": y})
    page.open(project.run())
    assert len(page.all('figure[data-name="fit"]', "1")) == plots
    page.assert_dots("fit", "data", "y", y.real.ravel())


def run_auto(project, **keys):
    project.algorithm = None
    project.job(**{"variables": scalars("a", "b"), "stop": {"evaluations": 2000}, **keys})
    return project.run()


def test_a_front_is_drawn_and_a_chosen_point_shows_its_variables(page, project):
    result = run_auto(project, cost={"objectives": ["a^2 + b^2", "(a - 2)^2 + b^2"]})
    assert "the knee" in page.open(result)
    for axis, costs in zip("xy", np.array([p["costs"] for p in result["front"]]).T, strict=True):
        page.assert_dots("front 1 2", "front", axis, costs)
    dot = page.browser.find_elements("css selector", '[data-name="front"] circle')[30]
    webdriver.ActionChains(page.browser).move_to_element(dot).click().perform()
    page.check()
    assert page.text(".chosen h3") == [f"Point 31 of {len(result['front'])}"]
    shown = [float(text) for text in page.text(".chosen td:nth-child(2)")]
    assert shown == pytest.approx(result["front"][30]["x"], 1e-5)

    result["front"][3]["costs"].pop()
    assert "front[3].costs has 1 items" in draw(project, result, status=2).stderr


def test_each_pair_of_objectives_has_a_chart(page, project):
    page.open(run_auto(project, cost={"objectives": ["a^2", "b^2", "(a + b - 2)^2"]}))
    assert page.all("#front figure", "e.dataset.name") == ["front 1 2", "front 1 3", "front 2 3"]


def test_a_noisy_command_shows_its_error_and_its_calls(page, project):
    command = ["sh", "-c", "echo $(($$ % 7))", "{a}", "{b}"]
    cost = {"command": command, "noisy": True, "parallel": 2}
    result = run_auto(project, cost=cost, stop={"evaluations": 100}, devices=None)
    text = page.open(result)
    assert "the mean of sh -c" in text and f"from {result['best']['draws']} draws" in text
    assert "Calls at a time\n2" in page.text(".tiles")[0]
