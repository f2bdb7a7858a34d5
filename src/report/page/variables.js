/* Where each variable ended within its bounds, and how it came there. */

const LONGEST_LISTED_VECTOR = 12;
const MOST_LISTED = 200;
const MOST_TABULATED = 5000;
const NEAR_BOUND = 1e-6; /* as a share of the range */

/* 0 at the lower bound and 1 at the upper, on the scale that the search used. */
function shareOf({ variable, min, max }, value) {
  const { type, values } = variable;
  if (min === max) return 0.5;
  if (values) {
    const gaps = values.map((allowed) => Math.abs(allowed - value));
    return gaps.indexOf(least(gaps)) / (values.length - 1);
  }
  const warp = type === "log" ? Math.log : (plain) => plain;
  return clamp((warp(Math.max(value, min)) - warp(min)) / (warp(max) - warp(min)), 0, 1);
}

/* A periodic or permuted variable has no bound to press against, and a switch is always at one. */
function boundOf(coordinate) {
  const { variable, min, max, value } = coordinate;
  const isStepped = variable.values || variable.type === "integer";
  const levels = variable.values?.length ?? (isStepped ? max - min + 1 : Infinity);
  if (min === max || ["periodic", "permutation"].includes(variable.type) || levels <= 2) return "";
  const [share, slack] = [shareOf(coordinate, value), isStepped ? 0 : NEAR_BOUND];
  /* In a very wide range, a value far from a bound is still a tiny share of the way. */
  const isNear = (bound) => Math.abs(value - bound) <= NEAR_BOUND * Math.max(Math.abs(bound), 1);
  return share <= slack && isNear(min) ? "lower" : share >= 1 - slack && isNear(max) ? "upper" : "";
}

/* For each variable, a list of its coordinates. */
function coordinatesOf({ problem, best, trace }) {
  const element = (given, i) => (Array.isArray(given) ? given[i] : given);
  const own = (given, { count, groups }, i) => (count ? given?.[groups ? groups[i] : i] : given);
  let next = 0;
  return problem.variables.map((variable) =>
    upTo(variable.count ?? 1).map((i) => {
      const index = next++;
      const coordinate = {
        variable,
        index,
        name: variable.count ? `${variable.name}[${variable.groups?.[i] ?? i}]` : variable.name,
        min: element(variable.min, i),
        max: element(variable.max, i),
        value: best.x[index],
        error: own(best.standard_errors?.[variable.name], variable, i),
        interval: own(best.intervals?.[variable.name], variable, i),
        path: trace?.x[index],
      };
      coordinate.bound = boundOf(coordinate);
      return coordinate;
    }),
  );
}

function valueText({ variable, value, error, min, max }) {
  const step = error > 0 ? error / 10 : (max - min) * 1e-5;
  const isWhole = ["integer", "permutation"].includes(variable.type);
  return number(value, isWhole ? 17 : Math.max(digitsFor(value, step), error > 0 ? 3 : 7));
}

const errorText = ({ error }) =>
  finite(error) && `± ${error > 1e-4 && error < 10 ? error.toPrecision(2) : number(error, 2)}`;
function intervalText(coordinate) {
  const { interval, error } = coordinate;
  if (!Array.isArray(interval) || !interval.some(finite)) return false;
  const step = (error > 0 ? error : Math.abs(interval[1] - interval[0])) / 10;
  return interval.map((end) => number(end, Math.max(digitsFor(end, step), 3))).join(" to ");
}

const boundFlag = ({ bound }) => bound && flag(`at ${bound} bound`, "warn");

function gauge(coordinate, runs) {
  const { variable, min, max, value, error, bound } = coordinate;
  const place = (given) => 100 * shareOf(coordinate, given);
  const at = (name, given) => html(name, { style: `left:${place(given)}%` });
  const steps =
    variable.type === "integer" && max - min <= 24 ? upTo(max - min + 1).map((i) => min + i) : [];
  const levels = variable.values?.length <= 25 ? variable.values : steps;
  const others = new Map(
    runs
      .filter((run) => run.x)
      .map(({ x }) => x[coordinate.index])
      .map((x) => [Math.round(place(x) * 4), x]),
  );
  const [from, to] = [place(value - error), place(value + error)];
  const digits = Math.max(digitsFor(Math.max(-min, max), max - min) + 2, 6);
  const kind =
    min === max
      ? "fixed"
      : variable.values
        ? counted(variable.values.length, "value")
        : variable.type;
  return html(
    "div",
    html(
      "div.gauge",
      levels.map((level) => at("i.level", level)),
      error > 0 && html("i.span", { style: `left:${from}%;width:${to - from}%` }),
      [...others.values()].map((other) => at("i.other", other)),
      at(`i.mark.${bound && "warn"}`, value),
    ),
    html(
      "div.ends",
      [number(min, digits), kind !== "real" && kind, number(max, digits)].map(
        (text) => text && html("span", text),
      ),
    ),
  );
}

const pathOf = (coordinate, trace) => ({
  kind: "steps",
  name: coordinate.name,
  x: trace.evaluations,
  y: coordinate.path.map((value) => shareOf(coordinate, value)),
  tip: (i) =>
    `${coordinate.name} = ${number(coordinate.path[i])}\nat iteration ${whole(trace.iteration[i])}`,
});

function smallPath(coordinate, trace) {
  if (!coordinate.path) return html("span.soft", "not traced");
  const line = pathOf(coordinate, trace);
  const end = { kind: "dots", radius: 2.5, x: line.x.slice(-1), y: line.y.slice(-1) };
  const y = { include: [0, 1], margin: 0 };
  return chart({
    bare: true,
    title: `The path of ${coordinate.name}`,
    x: EVALUATIONS,
    y,
    layers: [{ ...line, look: "thin" }, end],
  });
}

const coordinateRow = (coordinate, { trace, runs }) =>
  html(
    "div.item",
    { "data-name": coordinate.name },
    html("div", html("b", coordinate.name), " ", boundFlag(coordinate)),
    html(
      "div",
      html("span.value", { title: coordinate.value }, valueText(coordinate)),
      " ",
      html("span.soft", errorText(coordinate)),
      intervalText(coordinate) && html("div.soft.interval", intervalText(coordinate)),
    ),
    gauge(coordinate, runs?.each ?? []),
    smallPath(coordinate, trace),
  );

function vectorEnds(coordinates) {
  const { variable } = coordinates[0];
  const x = upTo(coordinates.length);
  const tip = (i) =>
    `${coordinates[i].name} = ${valueText(coordinates[i])} ${errorText(coordinates[i]) || ""}`;
  const ends = (wanted) => coordinates.map((c) => (Boolean(c.bound) === wanted ? c.value : null));
  const off = (sign) =>
    coordinates.map((c) => (c.error > 0 ? clamp(c.value + sign * c.error, c.min, c.max) : null));
  const bound = (given) =>
    Array.isArray(given)
      ? { kind: "line", look: "thin", colour: GREY, x, y: given }
      : { kind: "rule", colour: GREY, y: [given] };
  return chart({
    name: `ends of ${variable.name}`,
    title: "Where each ended",
    x: { label: variable.per ? `Group of ${variable.per}` : "Element", whole: true },
    y: { logFrom: variable.type === "log" ? 10 : Infinity },
    layers: [
      { ...bound(variable.min), label: "bounds" },
      bound(variable.max),
      { kind: "whiskers", look: "faint", x, y: off(-1), to: off(1) },
      { kind: "dots", name: "inside", x, y: ends(false), tip },
      {
        kind: "dots",
        name: "at a bound",
        label: "at a bound",
        colour: "var(--warn)",
        x,
        y: ends(true),
        tip,
      },
    ],
  });
}

function valueTable(coordinates) {
  const withIntervals = (cell) => (coordinates.some(intervalText) ? [cell] : []);
  const row = (c) => [
    c.name,
    valueText(c),
    errorText(c),
    ...withIntervals(intervalText(c)),
    number(c.min),
    number(c.max),
    boundFlag(c),
  ];
  const titles = ["Name", "Value", "Standard error", ...withIntervals("Interval"), "Min", "Max", ""];
  const title =
    coordinates.length > MOST_TABULATED
      ? `The first ${whole(MOST_TABULATED)} values`
      : "All values";
  return folded(title, () => table(titles, coordinates.slice(0, MOST_TABULATED).map(row)));
}

function vectorBlock(coordinates, { trace }) {
  const { name, count, type, per } = coordinates[0].variable;
  const traced = coordinates.filter((coordinate) => coordinate.path);
  const pressed = coordinates.filter((coordinate) => coordinate.bound).length;
  const which = traced.length < count ? ` of the first ${traced.length}` : "";
  const paths = chart({
    name: `paths of ${name}`,
    title: `Paths${which}, from lower to upper bound`,
    x: EVALUATIONS,
    y: { include: [0, 1], format: percent },
    layers: traced.map((coordinate) => ({ ...pathOf(coordinate, trace), look: "thin.faint" })),
  });
  return html(
    "div.vector",
    html(
      "h3",
      name,
      " ",
      html("span.soft", `${counted(count, per ? "group" : "element")}, ${type}`),
      " ",
      pressed > 0 && flag(`${whole(pressed)} at a bound`, "warn"),
    ),
    html("div.pair", vectorEnds(coordinates), paths),
    valueTable(coordinates),
  );
}

function boundNotice(variables) {
  const names = variables
    .flat()
    .filter((coordinate) => coordinate.bound)
    .map(({ name }) => name);
  const shown =
    names.slice(0, 6).join(", ") + (names.length > 6 ? ` and ${whole(names.length - 6)} more` : "");
  return (
    names.length > 0 && notice("warn", "At a bound:", `${shown}. A better point may lie beyond it.`)
  );
}

function variablesSection(variables, result) {
  if (!variables.length) return false;
  const isLong = (coordinates) => coordinates.length > LONGEST_LISTED_VECTOR;
  const titles = [
    "Name",
    `Value${result.best.standard_errors ? " ± standard error" : ""}`,
    `Within its bounds${result.runs ? ", with the other runs" : ""}`,
    "Path of the best point",
  ];
  const level = result.best.interval_level;
  const remark = level && `The ranges are profile intervals at ${number(100 * level, 8)}%.`;
  return section("variables", "Variables", remark, [
    !variables.every(isLong) &&
      html(
        "div.item.titles.soft",
        titles.map((title) => html("div", title)),
      ),
    variables
      .slice(0, MOST_LISTED)
      .map((coordinates) =>
        isLong(coordinates)
          ? vectorBlock(coordinates, result)
          : coordinates.map((c) => coordinateRow(c, result)),
      ),
    variables.length > MOST_LISTED && [
      html("p.soft", `These are the first ${MOST_LISTED} of ${whole(variables.length)} variables.`),
      valueTable(variables.flat()),
    ],
  ]);
}
