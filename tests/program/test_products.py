"""Terms that are rewritten around their sums of products, against NumPy in float64."""

import numpy as np
import pytest
from mpi_ranks import needs_mpi, ranks
from product_costs import SHAPES, normal, regression
from project import answer, scalars, skip_repeat_if_sanitized, slow_except, vector

ROWS = 333
TOLERANCE = {"float32": 2e-6, "float64": 1e-13}
QUICK = ("31 features", "101 features", "complex top mean", "network")


def products_of(project, **settings):
    return project.run(stop__iterations=0, swarm__size=2, **settings).get("products")


def check_costs(project, shape, precision):
    """The batches fill several warps, part of one, and one place."""
    points = shape.points(70)
    costs = project.evaluate(points, 70, 37)
    assert costs[0] == pytest.approx([shape.expected(x) for x in points], rel=TOLERANCE[precision])
    assert np.array_equal(costs[0], costs[1])
    assert project.eval(*points[69])["cost"] == costs[0, 69]
    products = products_of(project)
    kernel = products.pop("kernel")
    assert products == shape.found
    return kernel


@pytest.mark.parametrize("name", slow_except(SHAPES, *QUICK))
def test_costs_are_right_in_any_company(backend, name):
    shape = SHAPES[name](ROWS)
    shape.write(backend)
    kernel = check_costs(backend, shape, "float32")
    assert kernel != "written term" or shape.found["length"] <= 64


@pytest.mark.parametrize(
    "name",
    slow_except(
        ["101 features", "wide complex", "wide network", "two wide parts", "integers"],
        "101 features",
    ),
)
def test_float64_has_a_blocked_product(backend, name):
    shape = SHAPES[name](ROWS)
    shape.write(backend, "float64")
    kernel = check_costs(backend, shape, "float64")
    assert kernel == "blocked product" or (kernel, name) == ("written term", "integers")


@pytest.mark.parametrize(
    ("architecture", "name"),
    slow_except(
        [(75, "101 features"), (75, "wide network"), (75, "31 features")]
        + [(86, name) for name in SHAPES],
        (75, "101 features"),
        (86, "31 features"),
    ),
)
def test_cards_before_hopper(double, architecture, name):
    skip_repeat_if_sanitized(name not in ("101 features", "31 features"))
    double.environment["DOUBLE_ARCHITECTURES"] = str(architecture)
    shape = SHAPES[name](ROWS)
    shape.write(double)
    assert (check_costs(double, shape, "float32") == "tensor cores") == (architecture >= 80)


@pytest.mark.parametrize("name", slow_except(SHAPES, "31 features", "complex top mean"))
def test_the_gradient_is_that_of_differences_in_float64(backend, name):
    shape = SHAPES[name](ROWS)
    shape.write(backend)
    (point,) = shape.points(1)
    found = backend.command("eval", "--gradient", "--at", ",".join(map(str, point.tolist())))
    steps = 1e-6 * np.eye(len(point))
    slopes = np.array([shape.expected(point + s) - shape.expected(point - s) for s in steps]) / 2e-6
    assert found["derivatives"]["cost"] == "exact"
    assert found["gradient"] == pytest.approx(slopes, abs=1e-5 * abs(slopes).max())


@pytest.mark.parametrize(
    "name", slow_except(["complex top mean", "101 features"], "complex top mean")
)
def test_every_split_gives_the_same_bits(backend, name):
    skip_repeat_if_sanitized(backend.is_double and name == "101 features")
    SHAPES[name](1500).write(
        backend, swarm={"algorithm": "auto", "size": 12, "seed": 1}, stop={"iterations": 4}
    )
    alone = backend.run()
    assert alone["products"]["sums"]
    for placement in ("replicate", "shard", "stream"):
        split = backend.run(devices=backend.devices, memory__placement=placement)
        assert (answer(split), split["products"]) == (answer(alone), alone["products"])


@needs_mpi
@pytest.mark.parametrize("placement", slow_except(["replicate", "shard"], "shard"))
def test_ranks_have_the_bits_of_one_process(project, placement):
    regression(70, 3000).write(project, swarm={"size": 9, "seed": 1}, stop={"iterations": 4})
    words = ["--set", f"memory.placement={placement}"]
    result = ranks(project, words, words).json
    assert result["products"]["kernel"] == "blocked product"
    assert answer(result) == answer(project.run())


@pytest.mark.parametrize(("fixture", "rows", "size"), [("project", 4000, 40), ("gpu", 10**6, 900)])
def test_pruning_changes_no_bit(request, fixture, rows, size):
    """A GPU prunes only jobs that are too large for the double."""
    backend, a = request.getfixturevalue(fixture), normal(rows, 70)
    backend.job(
        variables=vector(70),
        rows=backend.rows(a=a, y=a.sum(1)),
        cost={"expression": "dot(x, a) - y", "least_squares": True},
        precision="float32",
        swarm={"size": size, "seed": 1},
        stop={"iterations": 5},
    )
    pruned, whole = backend.run(cost__prune=True), backend.run(cost__prune=False)
    assert answer(pruned) == answer(whole)
    assert pruned["products"]["kernel"] != "written term"
    assert pruned["rows"]["share_read"] < 1


@pytest.mark.parametrize("algorithm", slow_except(["classic", "auto"], "auto"))
def test_check_predicts_the_memory(backend, algorithm):
    swarm = {"algorithm": algorithm, "size": 37, "seed": 1}
    SHAPES["101 features"](ROWS).write(backend, swarm=swarm, stop={"iterations": 1})
    predicted, used = backend.command("check")["devices"][0], backend.run()["devices"][0]
    assert predicted["total_bytes"] == used["peak_bytes"]


def test_a_checkpoint_of_the_written_term_resumes_with_a_warning(project):
    regression(70, ROWS).write(project, output={"checkpoint": "state"}, stop={"iterations": 5})
    before = project.run(cost__rewrite=False)
    after = project.run("--resume", stop__iterations=9)
    assert any("another kind of device or compiler" in line for line in after["warnings"])
    assert after["best"]["cost"] <= before["best"]["cost"] * (1 + TOLERANCE["float32"])


def test_a_sample_of_the_rows_leads_to_the_optimum(backend):
    a = normal(6000, 8)
    backend.job(
        variables=vector(8),
        rows=backend.rows(a=a, y=a.sum(1) + normal(6000) / 10),
        cost={"expression": "dot(x, a) - y", "least_squares": True},
        precision="float32",
        swarm={"algorithm": "auto", "size": 8, "seed": 1, "coarse_to_fine": True},
        stop={"iterations": 25},
    )
    result = backend.run()
    assert result["products"]["sums"] == 1
    assert result["best"]["x"] == pytest.approx(np.ones(8), abs=0.01)


@pytest.mark.parametrize("features", [31, 101])
def test_accuracy_does_not_depend_on_the_scale_of_columns_or_rows(backend, features):
    """Each column has a scale that its weight undoes, and each row one that the term does."""
    columns = np.float32(10.0 ** np.linspace(-18, 18, features))
    rows = np.float32(10.0 ** np.linspace(-12, 12, ROWS))
    a = normal(ROWS, features) * columns * rows[:, None]
    weights = (normal(features) / columns).astype(float)
    backend.job(
        variables=vector(features, list(-2 * abs(weights)), list(2 * abs(weights))),
        rows=backend.rows(a=a, scale=rows),
        cost="(dot(x, a) / scale)^2",
        precision="float32",
    )
    assert products_of(backend).keys() == {"sums", "length", "kernel"}
    expected = np.sum((a @ weights / rows) ** 2)
    assert backend.eval(*weights)["cost"] == pytest.approx(expected, rel=TOLERANCE["float32"])


@pytest.mark.parametrize("features", slow_except([31, 101], 31))
def test_nan_and_infinity_give_what_they_do_in_the_written_term(backend, features):
    """Each kind of sum adds its own digit. The row's last number is no factor."""
    a = normal(ROWS, features + 1)
    a[:, -1] = np.nan
    a[3, 0], a[70, 1], a[71, 2], a[200, features - 1] = np.inf, np.inf, np.inf, np.nan
    a[201, :2] = np.inf
    a[202, 5] = -np.inf
    backend.job(
        variables=vector(features),
        rows=backend.rows(a=a),
        cost={
            "code": """
            real term(const real *x, const Row *row)
            {
                real sum = 0;
                for (int k = 0; k < DIM; k++)
                    sum += x[k] * row->a[k];
                return sum != sum ? 100 : sum == INFINITY ? 10 : sum == -INFINITY;
            }"""
        },
        precision="float32",
    )
    point = [0.3, -0.7, 0, *[1] * (features - 3)]
    assert products_of(backend).keys() == {"sums", "length", "kernel"}
    assert backend.eval(*point)["cost"] == backend.eval(*point, cost__rewrite=False)["cost"] == 312


def test_rows_that_are_not_selected_may_hold_anything(backend):
    a, is_valid = normal(ROWS, 9), np.arange(ROWS) % 5 > 0
    a[~is_valid, ::2] = np.nan, np.inf, -np.inf, 3e38, np.nan
    backend.job(
        variables=vector(9),
        rows=backend.rows(a=a, valid=is_valid),
        cost={
            "code": """
            void terms(const real *x, const Row *row, Terms *out)
            {
                for (int k = 0; k < DIM; k++)
                    out->mean += x[k] * row->a[k];
            }
            double finish(const real *x, const Totals *total) { return total->mean; }""",
            "totals": {"mean": {"reduce": "mean", "where": "valid"}},
        },
        precision="float32",
    )
    found = backend.command("eval", "--gradient", "--at", ",".join(["1"] * 9))
    assert products_of(backend)["sums"] == 1
    assert found["cost"] == pytest.approx(a[is_valid].sum(1, float).mean(), abs=1e-6)
    assert found["gradient"] == pytest.approx(a[is_valid].mean(0, float), abs=1e-6)


@pytest.mark.parametrize(
    ("cost", "expected"),
    slow_except(
        [
            ("dot(x, a) >= 0.7", 90),
            ("sqrt(0.7 - dot(x, a)) + sqrt(dot(x, a) - 0.7)", 0),
            ("floor(dot(x, a) / 0.7) + ceil(dot(x, a) / 0.7)", 180),
            ({"expression": "0.7 - dot(x, a)", "nonnegative": True}, 0),
            ({"expression": "dot(x, a) - 0.7", "nonnegative": True}, 0),
        ],
        ("dot(x, a) >= 0.7", 90),
    ),
)
def test_the_sum_of_a_dummy_variable_still_ties_with_a_threshold(backend, cost, expected):
    rows = backend.rows(a=np.eye(9, dtype=np.float32)[np.arange(90) % 9])
    variables = [{"name": "x", "count": 9, "values": [0.7]}, *scalars("unused")]
    backend.job(variables=variables, rows=rows, cost=cost, precision="float32")
    assert backend.eval(*[0.7] * 9, 0)["cost"] == expected


@pytest.mark.parametrize(
    ("cost", "is_round", "reason"),
    slow_except(
        [
            ("log(1 + exp(-dot(x, a))) + sqrt(dot(x, a)^2 + 1) + max(dot(x, a), 0)", True, ""),
            ("dot(x, a) > 0", False, ""),
            ("dot(x, a) > 0", True, "would lose their exact ties"),
            ("sin(100*dot(x, a))^2", False, "would magnify the rounding"),
        ],
        ("dot(x, a) > 0", True, "would lose their exact ties"),
    ),
)
def test_tensor_cores_are_given_up_only_where_their_rounding_matters(
    double, cost, is_round, reason
):
    a = np.rint(normal(99, 9)) if is_round else normal(99, 9)
    double.job(variables=vector(9), rows=double.rows(a=a), cost=cost, precision="float32")
    products = products_of(double)
    assert (products["kernel"] == "tensor cores") == (not reason)
    assert reason in products.get("reason", "")


def test_a_long_dot_and_negated_integers_are_found(project):
    a, g = normal(50, 700), np.int8(9 * normal(50, 700))
    project.job(
        variables=vector(700),
        rows=project.rows(a=a, g=g),
        cost="dot(x, a)^2 + dot(x, -g)^3",
        precision="float32",
    )
    assert products_of(project)["sums"] == 2
    expected = np.sum(a.sum(1, float) ** 2 - g.sum(1, float) ** 3)
    assert project.eval(*[1] * 700)["cost"] == pytest.approx(expected, rel=TOLERANCE["float32"])


def test_check_says_what_was_found_and_one_key_turns_it_off(project):
    regression(70, 50).write(project)
    assert "products     1 sum of up to 70, by blocked product" in (
        project.call("check", "job.json").stdout
    )
    assert "products" not in project.command("check", cost__rewrite=False)
    assert products_of(project, cost__rewrite=False) is None


SUM = "real s = 0; for (int k = 0; k < DIM; k++) s += x[k] * row->a[k];"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (SUM + "for (int i = 0; i < 90; i++) s = cos(s); return s;", "too much other work"),
        (SUM + "\nwhile (fabs(s) > 1) s /= 2; return s;", "cost.c:2: the length of this loop"),
        ("real s = 1e7;" + SUM[11:] + "return s - 1e7;", "gave other values than the written"),
    ],
)
def test_a_term_that_stays_as_written_says_why(project, body, reason):
    project.job(
        variables=vector(70),
        rows=project.rows(a=normal(50, 70)),
        cost={"code": f"real term(const real *x, const Row *row) {{ {body} }}"},
        precision="float32",
    )
    assert reason in products_of(project)["reason"]
    assert project.eval(*[0.3] * 70) == project.eval(*[0.3] * 70, cost__rewrite=False)


@pytest.mark.parametrize(
    "body",
    [
        SUM.replace("real s", "double s") + "return s;",
        SUM.replace("DIM", "7") + "return s;",
        SUM.replace("s +=", "s = s / 2 +") + "return s;",
    ],
)
def test_wider_shorter_and_nested_sums_are_left_alone(project, body):
    project.job(
        variables=vector(9),
        rows=project.rows(a=normal(50, 9)),
        cost={"code": f"real term(const real *x, const Row *row) {{ {body} }}"},
        precision="float32",
    )
    assert products_of(project) is None


def test_log1p_in_the_rest_is_accurate_over_its_whole_range(backend):
    """The cost is the largest relative error, in roundings."""
    t = np.float32([*np.logspace(-30, 38, 1000), *-np.logspace(-30, -1e-7, 1000)])
    t = np.append(t, np.float32(np.linspace(-0.999, 4, 1000)))
    exact = np.log1p(t.astype(float))
    rounded = np.float32(exact)
    backend.job(
        variables=vector(8),
        rows=backend.rows(a=normal(len(t), 8), t=t, high=rounded, low=np.float32(exact - rounded)),
        cost={
            "code": f"""
            void terms(const real *x, const Row *row, Terms *out)
            {{
                {SUM}
                out->worst = fabs((log1p(row->t) - row->high - row->low) / row->high + s);
            }}
            double finish(const real *x, const Totals *t) {{ return t->worst * 0x1p23; }}""",
            "totals": {"worst": {"reduce": "max"}},
        },
        precision="float32",
    )
    assert products_of(backend)["sums"] == 1
    assert 0 < backend.eval(*[0] * 8)["cost"] < 2


def random_term(random, width):
    """A few sums, which share their vectors by chance."""
    lines, parts = [], []
    lengths = random.integers(8, width // 2, 2)
    for i in range(random.integers(1, 4)):
        length, step = random.choice(lengths), random.choice([1, 1, 1, 2])
        first, offset = random.choice([0, 3]), random.choice([0, 5])
        weight, factor = (
            f"x[(k + {offset}) % DIM]",
            f"row->a[{first} + {step} * k - k / 8 * {3 * (step - 1)}]",
        )
        weight = random.choice(["{}", "{}", "-{}", "sin({})", "({} * x[1])"]).format(weight)
        product = random.choice([f"{weight} * {factor}", f"{factor} * {weight}"])
        start = random.choice(["0", "x[2]", "row->y", "x[0] * x[3] - row->y"])
        lines.append(
            f"real s{i} = {start};"
            f"for (int k = 0; k < {length}; k++) s{i} {random.choice(['+=', '-='])} {product};"
        )
        rest = ["{0} * {0}", "fabs({0}) * exp(x[4])", "cos({0} / 9)", "({0} > x[1] ? {0} : x[1])"]
        parts.append(random.choice(rest).format(f"s{i}"))
    body = f"{' '.join(lines)} return 5 + {' + '.join(parts)};"
    return f"real term(const real *x, const Row *row) {{ {body} }}"


@pytest.mark.parametrize("seed", slow_except(list(range(12)), 0))
def test_random_terms_agree_with_the_written_ones_in_float64(backend, seed):
    random = np.random.default_rng(seed)
    width, rows = (40, 220)[seed % 2], int(random.integers(1, 200))
    backend.job(
        variables=vector(12),
        rows=backend.rows(a=normal(rows, width + 1), y=normal(rows)),
        cost={"code": random_term(random, width)},
        precision="float32",
    )
    at = ",".join(map(str, np.float32(random.uniform(-1, 1, 12)).tolist()))
    found = backend.command("eval", "--gradient", "--at", at)
    plain = backend.command(
        "eval", "--gradient", "--at", at, cost__rewrite=False, precision="float64", devices="cpu"
    )
    assert products_of(backend, swarm__algorithm="auto")["sums"]
    assert found["cost"] == pytest.approx(plain["cost"], rel=TOLERANCE["float32"])
    slopes = np.array(plain["gradient"])
    assert found["gradient"] == pytest.approx(slopes, abs=2e-5 * abs(slopes).max())
