/* How well a fit or a likelihood determines its variables: statistics, correlations and profiles. */

const LARGEST_MATRIX = 16;
const STRONGEST_PAIRS = 12;
const PROFILE_STEPS = 12; /* between two points that were searched */

const correlationText = (value) => (finite(value) ? value.toFixed(3) : "–");

function correlationCell(value) {
  const share = finite(value) ? Math.round(45 * Math.min(Math.abs(value), 1)) : 0;
  const shade = `color-mix(in srgb, ${value < 0 ? ORANGE : BLUE} ${share}%, transparent)`;
  return html("span.shaded", { style: `background:${shade}` }, correlationText(value));
}

/* A small matrix is shown whole, and of a large one the strongest pairs. */
function correlationTable(coordinates, matrix) {
  const known = coordinates.filter(({ index }) => finite(matrix[index][index]));
  if (known.length < 2) return false;
  if (known.length <= LARGEST_MATRIX) {
    const row = (a, i) => [
      a.name,
      ...known
        .slice(0, -1)
        .map((b, j) => (j <= i ? correlationCell(matrix[a.index][b.index]) : "")),
    ];
    const titles = ["", ...known.slice(0, -1).map(({ name }) => name)];
    return [html("h3", "Correlations"), table(titles, known.slice(1).map(row))];
  }
  const pairs = known
    .flatMap((a, i) => known.slice(0, i).map((b) => [b.name, a.name, matrix[a.index][b.index]]))
    .sort((a, b) => Math.abs(b[2]) - Math.abs(a[2]))
    .slice(0, STRONGEST_PAIRS);
  const rows = pairs.map(([a, b, value]) => [a, b, correlationCell(value)]);
  return [html("h3", "The strongest correlations"), table(["Of", "With", "Correlation"], rows)];
}

/* The root of the rise is nearly linear, so that is what the line interpolates. */
function profileChart({ values, rises }, coordinate, threshold) {
  const points = upTo(values.length)
    .map((i) => ({ x: values[i], y: rises[i] }))
    .filter(({ x, y }) => finite(x) && finite(y))
    .sort((a, b) => a.x - b.x);
  const root = ({ y }) => Math.sqrt(Math.max(y, 0));
  const line = points.slice(1).flatMap((to, i) =>
    upTo(PROFILE_STEPS + 1).map((step) => {
      const [from, share] = [points[i], step / PROFILE_STEPS];
      const y = (root(from) + share * (root(to) - root(from))) ** 2;
      return { x: from.x + share * (to.x - from.x), y };
    }),
  );
  const lists = (all) => {
    const shown = all.filter(({ y }) => y <= 2 * threshold);
    return { x: shown.map(({ x }) => x), y: shown.map(({ y }) => y) };
  };
  const dots = lists(points);
  const tip = (i) => `${coordinate.name} = ${number(dots.x[i])}\nrise ${number(dots.y[i], 3)}`;
  return chart({
    name: `profile of ${coordinate.name}`,
    title: coordinate.name,
    height: 170,
    x: { label: coordinate.name },
    y: { include: [0, 1.2 * threshold] },
    layers: [
      { kind: "rule", name: "threshold", colour: ORANGE, y: [threshold] },
      { kind: "line", name: "profile", ...lists(line) },
      { kind: "dots", name: "searched", radius: 2.6, ...dots, tip },
    ],
  });
}

function profileCharts(coordinates, profiles) {
  const charts = profiles.each
    .filter(({ coordinate }) => coordinates[coordinate])
    .map((profile) => profileChart(profile, coordinates[profile.coordinate], profiles.threshold));
  const remark =
    "The least cost with one variable held, as a rise in chi-square. An interval ends at the " +
    "orange line. The dots were searched.";
  return [html("h3", "Profiles"), html("p.soft", remark), html("div.multiples", charts)];
}

function uncertaintySection(variables, { best, profiles }) {
  if (!variables.length || !(best.missing_errors || "degrees_of_freedom" in best)) return false;
  const figure = (label, value) => finite(value) && [label, number(value, 7)];
  return section("uncertainty", "Uncertainty", "", [
    best.missing_errors && notice("warn", "Errors are missing:", `${best.missing_errors}.`),
    facts([
      finite(best.degrees_of_freedom) && ["Degrees of freedom", whole(best.degrees_of_freedom)],
      figure("Reduced chi-square", best.reduced_chi_square),
      figure("AIC", best.aic),
      figure("BIC", best.bic),
    ]),
    best.correlations && correlationTable(variables.flat(), best.correlations),
    profiles && profileCharts(variables.flat(), profiles),
  ]);
}
