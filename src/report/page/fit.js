/* A least-squares fit over its data, and the residuals. */

/* Near 0 if `values` follow a smooth curve along `keys`, and near 1 if they jump about. */
function roughness(keys, values) {
  const order = upTo(keys.length).filter((i) => finite(keys[i]) && finite(values[i]));
  order.sort((a, b) => keys[a] - keys[b]);
  const jumps = order.slice(1).map((row, i) => Math.abs(values[row] - values[order[i]]));
  const ties = order.slice(1).filter((row, i) => keys[row] === keys[order[i]]).length;
  return sum(jumps) / jumps.length / (most(values) - least(values) || 1) + ties / order.length / 10;
}

/* What the rows can be spread along, with the most telling first. */
function fitAxes(fit) {
  const byRow = fit.places
    ? { label: "Place in the row", values: fit.places, whole: true }
    : { label: "Row", values: fit.rows.map((row) => row + 1), whole: true };
  const columns = Object.entries(fit.columns)
    .filter(([name, values]) => name !== fit.measured && most(values) > least(values))
    .map(([label, values]) => ({ label, values, curve: label === fit.curve?.along && fit.curve }));
  const isNamed = (axis) => axis.label === fit.axis;
  if (!fit.model) return [...columns.filter(isNamed), ...columns.filter((a) => !isNamed(a)), byRow];
  const byModel = { label: "Model", values: fit.model, isModel: true };
  for (const axis of columns)
    axis.roughness = isNamed(axis) ? -1 : axis.curve ? 0 : roughness(axis.values, fit.model);
  columns.sort((a, b) => a.roughness - b.roughness);
  return columns.length === 1 || columns[0]?.roughness < 0.05
    ? [...columns, byModel, byRow]
    : [byModel, ...columns, byRow];
}

function curveLayer({ from, to, model }, log) {
  const at = (share) => (log ? from * (to / from) ** share : from + (to - from) * share);
  return { kind: "line", x: model.map((_, i) => at(i / (model.length - 1))), y: model };
}

function modelLayer(fit, axis) {
  const layer = { name: "model", label: "model", colour: ORANGE };
  if (axis.curve?.model) {
    const curve = { from: least(axis.values), to: most(axis.values), model: axis.curve.model };
    return { ...layer, ...curveLayer(curve, axis.curve.log) };
  }
  if (!axis.isModel) return { ...layer, kind: "dots", radius: 1.8, x: axis.values, y: fit.model };
  const ends = [least(fit.model), most(fit.model)];
  return { ...layer, kind: "line", x: ends, y: ends };
}

/* A layer of dots as one for each series, in its colour. */
const bySeries = ({ series }, layer) =>
  series?.names.map((name, index) => ({
    ...layer,
    label: layer.label && (series.per ? name : `row ${name}`),
    colour: colour(index),
    y: layer.y.map((y, i) => (series.of[i] === index ? y : null)),
  })) ?? [layer];

function modelLayers(fit, axis) {
  const curves = axis.curve?.series?.map((curve, index) => ({
    name: "model",
    colour: colour(index),
    ...curveLayer(curve, axis.curve.log),
  }));
  return curves ?? [modelLayer(fit, axis)];
}

function histogram(residuals) {
  const [low, high] = [least(residuals), most(residuals)];
  const bins = clamp(Math.ceil(Math.sqrt(residuals.length)), 3, 15);
  const step = (high - low) / bins;
  if (!(step > 0 && finite(step))) return false;
  const counts = Array(bins).fill(0);
  for (const value of residuals.filter(finite))
    counts[Math.min(Math.floor((value - low) / step), bins - 1)]++;
  const y = upTo(bins).map((i) => low + (i + 0.5) * step);
  const tip = (i) => `${counted(counts[i], "row")} near ${number(y[i], 3)}`;
  return chart({
    name: "histogram",
    title: "Residuals, counted",
    height: 170,
    x: { label: "Rows", whole: true, fromZero: true },
    y: { include: [low, high, 0] },
    layers: [{ kind: "bars", name: "counts", look: "faint", x: counts, y, step, tip }],
  });
}

function fitCharts(fit, axis) {
  const lists = [...Object.entries(fit.columns), ["model", fit.model], ["residual", fit.residual]];
  const lines = (i) =>
    lists.map(([name, list]) => (list ? `\n${name} = ${number(list[i], 15)}` : ""));
  const group = (i) => (fit.series?.per ? `, ${fit.series.names[fit.series.of[i]]}` : "");
  const tip = (i) => `row ${whole(fit.rows[i] + 1)}${group(i)}${lines(i).join("")}`;
  const shared = {
    x: { label: axis.label, whole: axis.whole, logFrom: axis.curve?.log ? 1 : undefined },
    left: 50,
  };
  const isCrowded = fit.rows.length > 40;
  const rows = { kind: "dots", look: isCrowded ? "faint" : "", x: axis.values, tip };
  const data = { ...rows, name: "data", label: "data", y: fit.columns[fit.measured] };
  const over =
    fit.model &&
    chart({
      ...shared,
      name: "fit",
      title: fit.measured,
      layers: [...bySeries(fit, data), ...modelLayers(fit, axis)],
    });
  const layers = [
    { kind: "rule", colour: ORANGE, y: [0] },
    ...bySeries(fit, { ...rows, name: "residual", y: fit.residual }),
  ];
  const residuals = chart({
    ...shared,
    name: "residuals",
    title: "Residuals",
    height: 170,
    layers,
  });
  return html(
    "div.aside",
    html("div", over, residuals),
    html("div.beside", fitFigures(fit), histogram(fit.residual)),
  );
}

/* Of the rows that are drawn. */
function fitFigures(fit) {
  const sizes = fit.residual.map((value) => (finite(value) ? Math.abs(value) : NaN));
  const worst = sizes.indexOf(most(sizes));
  const data = fit.columns[fit.measured];
  const mean = data && sum(data) / data.length;
  const explained =
    fit.model?.every(finite) &&
    1 - sum(data.map((y, i) => (y - fit.model[i]) ** 2)) / sum(data.map((y) => (y - mean) ** 2));
  return facts([
    finite(explained) && ["R²", number(explained, clamp(digitsFor(1, 1 - explained), 3, 12))],
    ["Mean residual", number(sum(fit.residual) / sizes.length, 3)],
    worst >= 0 && [
      "Largest residual",
      number(fit.residual[worst], 3),
      `in row ${whole(fit.rows[worst] + 1)}`,
    ],
  ]);
}

function sampleRemark({ rows: drawn, series }, rows, problem) {
  const [all, noun] = rows ? [rows.count, "row"] : [problem?.residuals, "residual"];
  const shown = series && !series.per ? series.names.length : drawn.length;
  return [
    shown < all
      ? `An even sample of ${whole(shown)} of the ${whole(all)} ${noun}s`
      : `All ${counted(shown, noun)}`,
    series?.count > series?.names.length &&
      `, from ${series.names.length} of the ${whole(series.count)} groups`,
    ".",
  ].filter(Boolean).join("");
}

/* One view of each of a row's residuals. */
function fitViews(fit) {
  const viewOf = (own) => switchable([fitAxes(own)], (axis) => fitCharts(own, axis));
  if (!fit.others) return viewOf(fit);
  const blocks = [fit, ...fit.others.map((other) => other.fit)].map((own, place) => {
    const [view, controls] = viewOf(own);
    return [html("div.heading", html("h3", `Residual ${place + 1}`), controls), view];
  });
  return [blocks, false];
}

function fitSection({ fit, rows, problem }) {
  if (!fit) return false;
  if (!fit.rows)
    return section("fit", "Fit", `The fit is not drawn: ${fit.missing ?? "the run failed first."}`);
  const remark = [
    sampleRemark(fit, rows, problem),
    fit.partial && " It leaves out those that the first process did not keep in memory.",
    " A residual is the term that the cost squares.",
    !fit.model &&
      rows &&
      " No column stands out as the measured one, so there is no model to draw over it. " +
        "Name it in output.axes.y.",
  ];
  return section("fit", "Fit", remark, ...fitViews(fit));
}
