/* The page of a run with `each`: many independent problems, and no best point. */

const MOST_SHOWN_COORDINATES = 24;

/* Its group, or else its indices. */
function problemName({ shape }, { group, index }) {
  if (group !== undefined) return group;
  const stride = (axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1);
  return `[${shape.map((length, axis) => Math.floor(index / stride(axis)) % length).join(", ")}]`;
}

/* [name, value] for each coordinate of an object that has a value or a list for each variable. */
const byCoordinate = (variables = {}) =>
  Object.entries(variables).flatMap(([name, given]) =>
    Array.isArray(given) ? given.map((value, i) => [`${name}[${i}]`, value]) : [[name, given]],
  );

/* The values of one problem's coordinates as text, with their errors, by name. */
function answersOf(problem) {
  const errors = new Map(byCoordinate(problem.standard_errors));
  const text = (value, error) => {
    const digits = error > 0 ? clamp(digitsFor(value, error / 10), 3, 10) : 7;
    const plain = Number.isSafeInteger(value) ? String(value) : number(value, digits);
    return [plain, " ", html("span.soft", errorText({ error }))];
  };
  const entries = byCoordinate(problem.variables).slice(0, MOST_SHOWN_COORDINATES);
  return new Map(entries.map(([name, value]) => [name, text(value, errors.get(name))]));
}

const solvedCount = ({ statuses }) =>
  sum(STATUSES.slice(0, SOLVED_STATUSES).map(({ key }) => statuses[key] ?? 0));

function eachNotices({ each, stop, error, resumed_from: resumed }) {
  const kept = "These are the problems that had ended by then.";
  return [
    error?.message && notice("bad", stop === "error" ? "The run failed." : "Error:", error.message),
    stop === "error" && !error?.message && notice("bad", "The run failed.", kept),
    stop === "interrupted" && notice("warn", "The run was interrupted.", kept),
    stop === "seconds" &&
      each.statuses.not_searched > 0 &&
      notice("warn", "The run reached its time limit.", kept),
    finite(resumed) &&
      notice("good", "Resumed", `from a checkpoint after ${counted(resumed, "problem")}.`),
  ];
}

function eachTiles({ each, evaluations, seconds }) {
  const withRows = each.count - (each.statuses.no_rows ?? 0);
  const rate = (withRows - (each.statuses.not_searched ?? 0)) / seconds?.search;
  const isMasked = withRows < each.count;
  const layout = each.by ? `by ${each.by}` : each.shape.length > 1 && each.shape.join(" × ");
  return tiles([
    ["Problems", whole(each.count), layout],
    ["Solved", whole(solvedCount(each)), isMasked && `of ${whole(withRows)} with rows`],
    finite(each.cost.median) && ["Median cost", number(each.cost.median), "of those solved"],
    ["Evaluations", whole(evaluations)],
    seconds && [
      "Search time",
      duration(seconds.search),
      finite(rate) && `${brief(rate)} problems/s`,
    ],
  ]);
}

function statusSection({ each }) {
  const row = ({ key, rgb, meaning }) => {
    const [count, share] = [each.statuses[key], each.statuses[key] / each.count];
    const dot = html("i.key", { style: `color:${cssColour(rgb)}` });
    return html(
      "div.item.status",
      { "data-name": key },
      html("div", dot, html("b", statusText(key)), html("div.soft", meaning)),
      bar("share", share, cssColour(rgb), [counted(count, "problem"), percent(share)]),
    );
  };
  const list = html("div.list", STATUSES.filter(({ key }) => each.statuses[key] > 0).map(row));
  const isMixed = new Set(each.map?.statuses).size > 1;
  const content = isMixed ? html("div.aside", list, statusMap(each)) : list;
  return section("statuses", "Statuses", "", content);
}

function valueHistogram({ name, log, edges, counts, below, above }) {
  const middle = (from, to) => (log ? Math.sqrt(from) * Math.sqrt(to) : from / 2 + to / 2);
  const x = counts.map((_, i) => middle(edges[i], edges[i + 1]));
  const tip = (i) =>
    `${counted(counts[i], "problem")}\nfrom ${number(edges[i])} to ${number(edges[i + 1])}`;
  const beyond = [below > 0 && `${whole(below)} lower`, above > 0 && `${whole(above)} higher`]
    .filter(Boolean)
    .join(" and ");
  return chart({
    name: `histogram of ${name}`,
    title: name,
    height: 190,
    x: { label: beyond && `Not shown: ${beyond}`, include: edges, logFrom: log ? 1 : undefined },
    y: { whole: true, fromZero: true, format: brief },
    layers: [{ kind: "columns", name: "counts", x, y: counts, edges, tip }],
  });
}

function spreadTable({ variables, cost }) {
  const row = ([name, at]) => [name, number(at?.min), number(at?.median), number(at?.max)];
  const rows = [...byCoordinate(variables), ["cost", cost]].map(row);
  return table(["Name", "Min", "Median", "Max"], rows);
}

function valuesSection({ each }) {
  if (!each.plots.length) return false;
  const maps = () => [
    html("p.soft", mapRemark(each)),
    mapLegend(each.map),
    html("div.panels", each.plots.map((plot) => plot.map && valueMap(each, plot))),
  ];
  const histograms = () => [
    html("p.soft", `Counts over the ${counted(solvedCount(each), "solved problem")}.`),
    html("div.panels", each.plots.map(valueHistogram)),
  ];
  const views = [
    each.map && { label: "Maps", make: maps },
    { label: "Histograms", make: histograms },
  ];
  const [view, controls] = switchable([views.filter(Boolean)], ({ make }) => html("div", make()));
  const all = byCoordinate(each.variables).length;
  const drawn = each.plots.filter(({ name }) => name !== "cost").length;
  const remark = drawn < all && `${drawn} of the ${all} coordinates are drawn. The table has all.`;
  const spreads = folded("The least, median and greatest values", () => spreadTable(each));
  return section("values", "Variables and cost", remark, [view, spreads], controls);
}

function problemFit(each, problem) {
  const { rank, fit, rows, cost, status } = problem;
  const [view, controls] = fit ? switchable([fitAxes(fit)], (axis) => fitCharts(fit, axis)) : [];
  const name = `${each.by ?? "problem"} ${problemName(each, problem)}`;
  const about = [
    `Cost ${number(cost)} over ${counted(rows, "row")}, or ${number(cost / rows, 4)} per row.`,
    fit?.rows.length < rows && ` An even sample of ${whole(fit.rows.length)} is drawn.`,
  ];
  const title = [
    html("span.rank", rank),
    `: ${name} `,
    status !== "settled" && flag(statusText(status), "warn"),
  ];
  return html(
    "div.vector",
    { "data-name": rank },
    html("div.heading", html("h3", title), controls),
    html("p.soft", about),
    html("div.answers", facts([...answersOf(problem)])),
    view,
  );
}

function fitsSection({ each }) {
  if (!each.fits) return false;
  const { problems, missing } = each.fits;
  const remark = [
    "The solved problems are ranked by their cost per row.",
    problems.some(({ fit }) => fit)
      ? " A residual is the term that the cost squares."
      : ` The fits are not drawn: ${missing ?? "the run failed first."}`,
  ];
  const blocks = problems.map((problem) => problemFit(each, problem));
  return section("fits", "Fits", remark, html("div.list", blocks));
}

function problemsSection({ each }) {
  if (!each.problems?.length) return false;
  const names = [...answersOf(each.problems[0]).keys()];
  const row = (problem) => {
    const start = [problemName(each, problem), statusText(problem.status)];
    if (!finite(problem.cost)) return start;
    const answers = answersOf(problem);
    return [...start, number(problem.cost), ...names.map((name) => answers.get(name))];
  };
  const isCut = byCoordinate(each.problems[0].variables).length > names.length;
  const remark = isCut && `These are the first ${names.length} coordinates.`;
  const titles = [each.by ?? "Problem", "Status", "Cost", ...names];
  return section("problems", "Problems", remark, table(titles, each.problems.map(row)));
}

function eachPage(result) {
  return [
    pageHeader(result, "run"),
    eachNotices(result),
    eachTiles(result),
    warnings(result),
    valuesSection(result),
    statusSection(result),
    fitsSection(result),
    problemsSection(result),
    devicesSection({ ...result, placement: undefined }),
    settingsSection({ ...result, size: undefined, placement: undefined, rows: undefined }),
  ];
}
