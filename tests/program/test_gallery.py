"""Each example of configs/gallery computes the cost that it claims, and finds its known answer."""

import runpy
import shutil
import subprocess
import sys

import numpy as np
import pytest
from project import ROOT, skip_repeat_if_sanitized

integrate = pytest.importorskip("scipy.integrate")
linalg = pytest.importorskip("scipy.linalg")
ndimage = pytest.importorskip("scipy.ndimage")
optimize = pytest.importorskip("scipy.optimize")
stats = pytest.importorskip("scipy.stats")
signal = pytest.importorskip("scipy.signal")
transform = pytest.importorskip("scipy.spatial.transform")

GALLERY = ROOT / "configs" / "gallery"


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    """Copies an example into a project, and gives its arrays. The data is made once."""
    made = tmp_path_factory.mktemp("gallery")

    def copy(project, name):
        if not (made / name).exists():
            shutil.copytree(GALLERY / name, made / name)
            for script in (made / name).glob("make_data.py"):
                subprocess.run([sys.executable, script], check=True)
        shutil.copytree(made / name, project.folder, dirs_exist_ok=True)
        data = {path.stem: np.load(path) for path in project.folder.glob("*.npy")}
        for path in project.folder.glob("*.csv"):
            table = np.genfromtxt(path, delimiter=",", names=True)
            data |= {column: table[column] for column in table.dtype.names}
        return data

    return copy


def peak_misfits(x, energy, counts, sigma):
    height, centre, width = np.reshape(x[1:], (3, 2, 1))
    peaks = height * np.exp(-(((energy - centre) / width) ** 2) / 2)
    return (x[0] + peaks.sum(axis=0) - counts) / sigma


def chi_square(x, **data):
    return (peak_misfits(x, **data) ** 2).sum()


def side_lobe(x, field, is_beam, is_side):
    weights = np.r_[x[1:], 1, 1, x[:0:-1]] * np.exp(1j * x[0] * np.arange(12))
    size = abs(field @ weights)
    return 20 * np.log10(size[is_side].max() / size[is_beam].mean())


def drug_misfit(x, dose, samples, time, level):
    absorption, volume, top_rate, half_saturation = x

    def rate(blood, now, amount):
        inflow = absorption * amount * np.exp(-absorption * now)
        return (inflow - top_rate * blood / (half_saturation + blood)) / volume

    total = 0
    for amount, count, times, levels in zip(dose, samples, time, level, strict=True):
        blood = integrate.odeint(rate, 0, np.r_[0, times[:count]], (amount,))[1:, 0]
        total += (np.log(blood / levels[:count]) ** 2).sum()
    return total


def negated_information(x, fixed, moving):
    rotation = transform.Rotation.from_euler("xyz", x[:3], degrees=True).as_matrix()
    middle = (np.array(fixed.shape) - 1) / 2
    offset = middle + x[3:] - rotation @ middle
    moved = ndimage.affine_transform(moving, rotation, offset, order=1, mode="nearest")
    pairs = np.clip([fixed.ravel(), moved.ravel()], 0, 1)
    joint = np.histogram2d(*pairs, 16, [[0, 1]] * 2)[0] / fixed.size

    def entropy(shares):
        return -(shares[shares > 0] * np.log2(shares[shares > 0])).sum()

    return entropy(joint) - entropy(joint.sum(axis=0)) - entropy(joint.sum(axis=1))


def distance_to_centres(x, point):
    return np.linalg.norm(point[:, None] - np.reshape(x, (4, 2)), axis=2).min(axis=1).sum()


ENDS = 0.4 * np.arange(1, 6)
SAG_SHARES = 5000 * np.diff(ENDS**3, prepend=0) * 4 / 2.1e11 / 0.02  # each over its side^4


def beam(sides):
    """Its mass, and its sag and stresses as shares of their limits."""
    shares = np.r_[(SAG_SHARES / sides**4).sum(), 6 * 5000 * ENDS / sides**3 / 1.2e8]
    return 7850 * 0.4 * (sides**2).sum(), shares


def mass(x):
    return beam(x)[0]


# The reference, a point away from the answer, and the relative tolerance.
COSTS = {
    "curve-fit": (chi_square, [30, 700, 500, 4.2, 5.5, 0.3, 0.6], 1e-12),
    "antenna-array": (side_lobe, [-0.8, 0.3, 0.5, 0.4, 0.9, 0.7], 1e-12),
    "ode-calibration": (drug_misfit, [0.9, 35, 20, 5], 1e-4),
    "image-registration": (negated_information, [9, -4, 15, 1, -2, 0.3], 1e-3),
    "clustering": (distance_to_centres, [-4, -4, 0, 6, 2, -1, 9, 3], 1e-12),
    "constrained-design": (mass, [0.04, 0.07, 0.06, 0.08, 0.09], 1e-12),
}


def test_every_example_is_tested_and_listed():
    tested = {*COSTS, "controller-tuning", "stock-levels", "focused-heating"}
    tested.add("relaxation-map")  # which is in test_report_each.py
    assert {path.parent.name for path in GALLERY.glob("*/job.json")} == tested
    assert all(f"`{name}`" in (GALLERY / "README.md").read_text() for name in tested)


@pytest.mark.parametrize("name", COSTS)
def test_the_cost_equals_its_numpy_reference(backend, install, name):
    reference, point, tolerance = COSTS[name]
    wanted = reference(np.array(point), **install(backend, name))
    assert backend.eval(*point, devices=backend.devices)["cost"] == pytest.approx(wanted, tolerance)


def solve(project):
    best = project.run("--devices", "cpu")["best"]
    return best["cost"], np.array(best["x"])


def test_curve_fit(project, install):
    truth = [40, 900, 450, 4.4, 5.3, 0.35, 0.5]
    polished = optimize.least_squares(peak_misfits, truth, kwargs=install(project, "curve-fit"))
    cost, x = solve(project)
    assert cost == pytest.approx(2 * polished.cost, 1e-6)
    assert x == pytest.approx(truth, 0.03)


@pytest.mark.filterwarnings("ignore:This window is not suitable")
def test_antenna_array(project, install):
    install(project, "antenna-array")
    decibels = 20 * np.log10(np.cosh(11 * np.arccosh(1 / np.cos(np.pi * 0.24 / 2))))
    cost, x = solve(project)
    assert cost == pytest.approx(-decibels, abs=0.1)
    assert x == pytest.approx([-0.3 * np.pi, *signal.windows.chebwin(12, decibels)[:5]], abs=0.01)


def test_ode_calibration(project, install):
    data, truth = install(project, "ode-calibration"), [1.2, 30, 25, 4]
    assert len(set(data["samples"])) > 5
    cost, x = solve(project)
    assert x == pytest.approx(truth, 0.02)
    assert cost < drug_misfit(truth, **data)


def test_image_registration(project, install):
    install(project, "image-registration")
    x = solve(project)[1]
    assert x[:3] == pytest.approx([6, -9, 12], abs=0.5)
    assert x[3:] == pytest.approx([1.5, -1, 0.5], abs=0.1)


def test_clustering(project, install):
    data, truth = install(project, "clustering"), [-5, -4, -2, 5, 3, -2, 6, 6]
    polished = optimize.minimize(distance_to_centres, truth, (data["point"],))
    cost, x = solve(project)
    assert cost == pytest.approx(polished.fun, 1e-6)
    assert np.ravel(sorted(x.reshape(4, 2).tolist())) == pytest.approx(truth, abs=0.25)


def test_constrained_design(project, install):
    """Stress sets the tip's side. The others share the sag that is left, with side^6 ~ share."""
    install(project, "constrained-design")
    tip = np.cbrt(6 * 5000 * ENDS[0] / 1.2e8)
    scale = (np.cbrt(SAG_SHARES[1:]).sum() / (1 - SAG_SHARES[0] / tip**4)) ** (1 / 4)
    sides = np.r_[tip, scale * SAG_SHARES[1:] ** (1 / 6)]
    cost, x = solve(project)
    assert beam(x)[1].max() <= 1 + 1e-9
    assert cost == pytest.approx(beam(sides)[0], 1e-5)
    assert x == pytest.approx(sides, 0.01)


def test_controller_tuning(project, install):
    skip_repeat_if_sanitized()
    install(project, "controller-tuning")
    simulate = runpy.run_path(project.folder / "simulate.py")["squared_error"]
    polished = optimize.minimize(lambda x: simulate(*x), [3, 5], method="Nelder-Mead")
    best = project.run(stop__evaluations=70)["best"]
    assert best["cost"] == pytest.approx(polished.fun, 1e-5)
    assert best["x"] == pytest.approx([3.99, 7.56], 0.01)


def test_stock_levels(project, install):
    """The best stock meets the demand on 4 days of 5, by the ratio of the two losses."""
    install(project, "stock-levels")
    demands = [stats.lognorm(0.3, scale=median) for median in (50, 100, 150)]
    best = project.run("--devices", "cpu")["best"]
    assert best["x"] == pytest.approx([demand.ppf(0.8) for demand in demands], 0.04)
    truth = sum(
        demand.expect(lambda sold, stock=stock: max(stock - sold, 4 * (sold - stock)))
        for demand, stock in zip(demands, best["x"], strict=True)
    )
    assert best["cost"] == pytest.approx(truth, abs=4 * best["cost_error"])


def test_focused_heating(project, install):
    """The best ratio of two quadratic forms is their largest generalised eigenvalue."""
    data = install(project, "focused-heating")
    parts = data["field"][data["is_target"]], data["field"][~data["is_target"]]
    front = project.run("--devices", "cpu")["front"]
    x, costs = (np.array([point[key] for point in front]) for key in ("x", "costs"))
    weights = x[:, :4] * np.exp(1j * np.c_[np.zeros(len(x)), x[:, 4:]])
    target, elsewhere = ((abs(part @ weights.T) ** 2).mean(axis=0) for part in parts)
    assert costs == pytest.approx(np.c_[-target, elsewhere])
    forms = [part.conj().T @ part / len(part) for part in parts]
    ratios = target[elsewhere > 0] / elsewhere[elsewhere > 0]
    assert ratios.max() == pytest.approx(linalg.eigvalsh(*forms)[-1], 0.01)
