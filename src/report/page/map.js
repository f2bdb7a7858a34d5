/* A slice through the problems of `each` as an image, with a pixel for a problem. */

/* By the number of a status. The first three have a value. */
const STATUSES = [
  { key: "settled", rgb: [37, 99, 201], meaning: "independent attempts agree" },
  { key: "undetermined", rgb: [227, 185, 60], meaning: "other values are as good" },
  { key: "unconfirmed", rgb: [63, 190, 170], meaning: "the best point was found only once" },
  { key: "infeasible", rgb: [255, 140, 200], meaning: "no point kept the constraints" },
  { key: "no_finite_cost", rgb: [230, 40, 40], meaning: "every cost was NaN or infinite" },
  { key: "no_rows", rgb: [190, 195, 203], meaning: "masked: no row was selected" },
  { key: "not_searched", rgb: [150, 110, 80], meaning: "the job stopped before their turn" },
];
const SOLVED_STATUSES = 3;
const statusText = (key) => key.replaceAll("_", " ");
const cssColour = (rgb) => `rgb(${rgb.join(" ")})`;

/* Nine even samples of Matplotlib's viridis, which has none of the unsolved statuses' colours. */
const VIRIDIS = [
  [68, 1, 84],
  [71, 45, 123],
  [59, 82, 139],
  [44, 114, 142],
  [33, 145, 140],
  [40, 174, 128],
  [94, 201, 98],
  [173, 220, 48],
  [253, 231, 37],
];

function viridis(share) {
  const place = clamp(share || 0, 0, 1) * (VIRIDIS.length - 1);
  const first = Math.min(Math.floor(place), VIRIDIS.length - 2);
  return VIRIDIS[first].map((from, i) => from + (place - first) * (VIRIDIS[first + 1][i] - from));
}

/* From the 1st to the 99th percentile of the pixels, so that a few far values do not hide the
 * others. Gives each value's colour, and the bar that explains it. */
function colourScale({ map, log }) {
  const sorted = map.filter(finite).sort((a, b) => a - b);
  if (!sorted.length) return {};
  const cut = Math.floor(sorted.length / 100);
  const skipped = sorted[cut] < sorted.at(-1 - cut) ? cut : 0;
  const [low, high] = [sorted[skipped], sorted.at(-1 - skipped)];
  const isLog = log && low > 0;
  const warp = isLog ? Math.log : (value) => value / 2;
  const share = (value) =>
    low === high ? 0.5 : (warp(clamp(value, low, high)) - warp(low)) / (warp(high) - warp(low));
  const digits = isLog ? 3 : Math.max(digitsFor(Math.max(-low, high), high - low) + 2, 3);
  const middle = isLog ? Math.sqrt(low) * Math.sqrt(high) : low / 2 + high / 2;
  const labels = [
    (low > sorted[0] ? "≤ " : "") + number(low, digits),
    number(middle, digits) + (isLog ? " (log)" : ""),
    (high < sorted.at(-1) ? "≥ " : "") + number(high, digits),
  ];
  const stops = low === high ? [viridis(0.5), viridis(0.5)] : VIRIDIS;
  const bar = [
    html("div.ramp", { style: `background:linear-gradient(90deg,${stops.map(cssColour)})` }),
    html(
      "div.ends",
      labels.map((label) => html("span", label)),
    ),
  ];
  return { colourOf: (value) => viridis(share(value)), bar };
}

function pixelIndices({ origin, axes, steps }, row, column) {
  const indices = [...origin];
  indices[axes[0]] = row * steps[0];
  indices[axes[1]] = column * steps[1];
  return `[${indices.join(", ")}]`;
}

/* `colourAt` and `textAt` take the number of a pixel. */
function mapImage({ map, shape }, title, colourAt, textAt) {
  const [height, width] = map.shape;
  const canvas = html("canvas", { width, height, role: "img", "aria-label": `A map of ${title}` });
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++)
    image.data.set([...colourAt(pixel), 255], 4 * pixel);
  canvas.getContext("2d").putImageData(image, 0, 0);
  const aspect = clamp(shape[map.axes[1]] / shape[map.axes[0]], 1 / 2, 4);
  const frame = html("div.map", { style: `--aspect:${aspect}` }, canvas);
  const tip = html("div.tip");
  canvas.onpointerleave = () => tip.remove();
  canvas.onpointermove = canvas.onpointerdown = ({ clientX, clientY }) => {
    const box = canvas.getBoundingClientRect();
    const [x, y] = [clientX - box.x, clientY - box.y];
    const row = clamp(Math.floor((y / box.height) * height), 0, height - 1);
    const column = clamp(Math.floor((x / box.width) * width), 0, width - 1);
    tip.textContent = `${pixelIndices(map, row, column)}\n${textAt(row * width + column)}`;
    placeTip(tip, box, x, y);
    frame.append(tip);
  };
  return frame;
}

function valueMap(each, plot) {
  const { colourOf, bar } = colourScale(plot);
  const status = (pixel) => STATUSES[each.map.statuses[pixel]];
  const value = (pixel) => finite(plot.map[pixel]) && `${plot.name} = ${number(plot.map[pixel])}\n`;
  const image = mapImage(
    each,
    plot.name,
    (pixel) => (finite(plot.map[pixel]) ? colourOf(plot.map[pixel]) : status(pixel).rgb),
    (pixel) => (value(pixel) || "") + statusText(status(pixel).key),
  );
  const caption = html("figcaption", html("b", plot.name));
  return html("figure", { "data-name": `map of ${plot.name}` }, caption, image, bar);
}

function statusMap(each) {
  const status = (pixel) => STATUSES[each.map.statuses[pixel]];
  const image = mapImage(
    each,
    "the statuses",
    (pixel) => status(pixel).rgb,
    (pixel) => statusText(status(pixel).key),
  );
  return html("figure", { "data-name": "statuses" }, image, html("p.soft", mapRemark(each)));
}

/* The colours of the problems without a value that the maps have. */
function mapLegend({ statuses }) {
  const key = ({ key, rgb }) =>
    html(
      "span",
      html("i.key", { style: `color:${cssColour(rgb)}` }),
      key === "no_rows" ? "masked (no rows)" : statusText(key),
    );
  const shown = STATUSES.filter((_, i) => i >= SOLVED_STATUSES && statuses.includes(i));
  return shown.length > 0 && html("p.legend.soft", shown.map(key));
}

/* Names the slice as NumPy would. */
function mapRemark({ map: { origin, axes, steps } }) {
  const range = (step) => (step > 1 ? `::${step}` : ":");
  const slice = origin.map((at, axis) =>
    axes.includes(axis) ? range(steps[axes.indexOf(axis)]) : at,
  );
  const isPart = origin.length > 2 || most(steps) > 1;
  return [
    isPart && `The slice [${slice.join(", ")}] of the problems. `,
    `Axis ${axes[0]} runs down, and axis ${axes[1]} to the right.`,
  ];
}
