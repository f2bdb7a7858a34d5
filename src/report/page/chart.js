/* Charts, drawn again at every width so that their text keeps its size.
 *
 * A layer has a `kind` (a key of MARKS), a `name`, a `colour`, and the lists `x` and `y`. Whiskers
 * also have `to`, their other ends, and columns `edges`. A rule has one `y` and no `x`. With a
 * `label` a layer is in the legend, and with `tip(index)` it answers the pointer. It may then also
 * have `choose(index)`, for a click. */

const path = (commands) => svg("path", { d: commands.join("") });

function joined(points, between) {
  const follows = (i) => i > 0 && points[i - 1].index === points[i].index - 1;
  return path(points.map((p, i) => (follows(i) ? between(p) : `M${p.x},${p.y}`)));
}

/* Of many points, those that would fall on an earlier one are left out. */
function distinct(points) {
  const taken = new Set();
  const cell = (p) => Math.round(p.x / 3) * 4096 + Math.round(p.y / 3);
  return points.length <= 2000
    ? points
    : points.filter((p) => !taken.has(cell(p)) && taken.add(cell(p)));
}

const MARKS = {
  line: (points) => joined(points, (p) => `L${p.x},${p.y}`),
  steps: (points) => joined(points, (p) => `H${p.x}V${p.y}`),
  dots(points, layer) {
    const r = layer.radius ?? (points.length > 200 ? 2 : points.length > 40 ? 2.6 : 3.6);
    return distinct(points).map((p) => svg("circle", { cx: p.x, cy: p.y, r }));
  },
  whiskers(points, layer, frame) {
    const known = distinct(points).filter((p) => finite(layer.to[p.index]));
    return path(known.map((p) => `M${p.x},${p.y}V${frame.y(layer.to[p.index])}`));
  },
  bars(points, layer, frame) {
    const height = Math.max(
      Math.abs(frame.y(layer.y[0] + layer.step) - frame.y(layer.y[0])) - 1,
      1,
    );
    const x = frame.x(0);
    return points.map((p) => svg("rect", { x, y: p.y - height / 2, width: p.x - x, height }));
  },
  columns(points, layer, frame) {
    return points.map((p) => {
      const room = frame.x(layer.edges[p.index + 1]) - frame.x(layer.edges[p.index]);
      const [width, height] = [Math.max(room - 1, 2), Math.max(frame.y(0) - p.y, 0)];
      return svg("rect", { x: p.x - width / 2, y: p.y, width, height });
    });
  },
  rule: (points, layer, frame) => path([`M${frame.left},${frame.y(layer.y[0])}H${frame.right}`]),
};

function pointsOf(layer, frame) {
  const known = upTo(layer.x?.length ?? 0).filter((i) => finite(layer.x[i]) && finite(layer.y[i]));
  return known.map((index) => ({ index, x: frame.x(layer.x[index]), y: frame.y(layer.y[index]) }));
}

const CHARACTER_WIDTH = 7;
const labelWidth = (ticks) =>
  CHARACTER_WIDTH * Math.max(most(ticks.map((tick) => tick.label.length)), 0);

/* Where values go in a picture of this size, and the ticks that fit. */
function frameFor(spec, scales, width, height) {
  const [top, bottom] = spec.bare ? [3, height - 3] : [6, height - 36];
  const yTicks = spec.bare ? [] : scales.y.ticks(Math.max(Math.floor((bottom - top) / 40), 3));
  const left = spec.bare ? 3 : Math.max(labelWidth(yTicks) + 8, spec.left ?? 0);
  const right = width - 4;
  const each = Math.max(labelWidth(scales.x.ticks(6)) + 22, 64);
  const xTicks = spec.bare ? [] : scales.x.ticks(Math.max(Math.floor((right - left) / each), 2));
  const x = (value) => Number((left + scales.x.place(value) * (right - left)).toFixed(2));
  const y = (value) => Number((bottom - scales.y.place(value) * (bottom - top)).toFixed(2));
  return { left, right, top, bottom, width, xTicks, yTicks, x, y };
}

function axes(frame, title) {
  const { left, right, top, bottom } = frame;
  const across = ({ value, label }) => {
    const [x, half] = [frame.x(value), labelWidth([{ label }]) / 2];
    const at = { x: clamp(x, half, frame.width - half), y: bottom + 15, "text-anchor": "middle" };
    return svg(
      "g.tick.x",
      svg("line", { x1: x, x2: x, y1: top, y2: bottom }),
      svg("text", at, label),
    );
  };
  const up = ({ value, label }) => {
    const y = frame.y(value);
    const at = { x: left - 6, y: y + 4, "text-anchor": "end" };
    return svg(
      "g.tick.y",
      svg("line", { x1: left, x2: right, y1: y, y2: y }),
      svg("text", at, label),
    );
  };
  const room = Math.floor((right - left) / (1.5 * CHARACTER_WIDTH));
  const short = title.length > room ? `${title.slice(0, room)}…` : title;
  const middle = { x: (left + right) / 2, y: bottom + 32, "text-anchor": "middle" };
  return [frame.xTicks.map(across), frame.yTicks.map(up), svg("text", middle, short)];
}

/* Puts a tip beside a point of a `box`, on the side that has more room. */
function placeTip(tip, box, x, y) {
  const side = x < box.width / 2 ? `left:${x + 10}px` : `right:${box.width - x + 10}px`;
  const level = y < box.height / 2 ? `top:${y}px` : `bottom:${box.height - y}px`;
  tip.style.cssText = `${side};${level}`;
}

function followPointer(plot, picture, drawn) {
  const targets = drawn.flatMap(({ layer, points }) => (layer.tip ? [{ layer, points }] : []));
  const [tip, halo] = [html("div.tip"), svg("circle.halo", { r: 6 })];
  picture.onpointerleave = () => (tip.remove(), halo.remove());
  function nearestTo(event) {
    const box = picture.getBoundingClientRect();
    let nearest = { distance: Infinity };
    for (const { layer, points } of targets)
      for (const p of points) {
        const distance = Math.hypot(box.x + p.x - event.clientX, (box.y + p.y - event.clientY) / 2);
        if (distance < nearest.distance) nearest = { distance, layer, ...p };
      }
    return nearest;
  }
  picture.onclick = (event) => {
    const { layer, index } = nearestTo(event);
    layer?.choose?.(index);
  };
  picture.onpointermove = picture.onpointerdown = (event) => {
    const nearest = nearestTo(event);
    if (!nearest.layer) return;
    const { x, y } = nearest;
    halo.setAttribute("transform", `translate(${x},${y})`);
    tip.textContent = nearest.layer.tip(nearest.index);
    placeTip(tip, picture.getBoundingClientRect(), x, y);
    picture.append(halo);
    plot.append(tip);
  };
}

function paint(plot, spec, scales) {
  const [width, height] = [plot.clientWidth, plot.clientHeight];
  if (!width) return;
  const frame = frameFor(spec, scales, width, height);
  const drawn = spec.layers.map((layer) => ({ layer, points: pointsOf(layer, frame) }));
  const group = ({ layer, points }) =>
    svg(
      `g.${layer.kind}.${layer.look ?? ""}`,
      { "data-name": layer.name ?? "", style: `color:${layer.colour ?? BLUE}` },
      MARKS[layer.kind](points, layer, frame),
    );
  const about = { width, height, role: "img", "aria-label": spec.title };
  const picture = svg("svg", about, !spec.bare && axes(frame, spec.x.label), drawn.map(group));
  plot.replaceChildren(picture);
  followPointer(plot, picture, drawn);
}

/* `spec` has a `name`, a `title`, the axes `x` and `y`, and `layers`. A `bare` one has marks alone.
 * An axis may `include` further values. Gives false if there is nothing to draw. */
function chart({ layers, ...rest }) {
  const spec = { x: {}, y: {}, ...rest, layers: layers.filter(Boolean) };
  const hasPoint = (layer) => layer.x?.some((x, i) => finite(x) && finite(layer.y[i]));
  if (!spec.layers.some(hasPoint)) return false;
  const values = (axis, ...keys) =>
    [axis.include ?? [], spec.layers.map((layer) => keys.map((key) => layer[key] ?? []))]
      .flat(3)
      .filter(finite);
  const scales = {
    x: scaleFor(values(spec.x, "x"), { margin: 0.04, ...spec.x }),
    y: scaleFor(values(spec.y, "y", "to"), spec.y),
  };
  const plot = html("div.plot", !spec.bare && { style: `height:${spec.height ?? 270}px` });
  new ResizeObserver(() => paint(plot, spec, scales)).observe(plot);
  if (spec.bare) return plot;
  const key = (layer) =>
    layer.label &&
    hasPoint(layer.x ? layer : { ...layer, x: [0] }) &&
    html("span", html("i.key", { style: `color:${layer.colour ?? BLUE}` }), layer.label);
  const caption = html("figcaption", html("b", spec.title), spec.layers.map(key));
  return html("figure", { "data-name": spec.name }, caption, plot);
}
