/* The Pareto front of several objectives, and the variables of the point that is chosen on it. */

const objectiveNames = ({ problem, best }) =>
  best.costs.map((_, k) => problem?.objectives?.[k] ?? `cost_${k + 1}`);

function frontChart(result, [across, up], chosen, choose) {
  const names = objectiveNames(result);
  const [x, y] = [across, up].map((k) => result.front.map((point) => point.costs[k]));
  const only = (index) => ({ kind: "dots", radius: 5, x: [x[index]], y: [y[index]] });
  const tip = (i) => names.map((name, k) => `${name}: ${number(result.front[i].costs[k])}`);
  const knee = kneeOf(result);
  return chart({
    name: `front ${across + 1} ${up + 1}`,
    title: names[up],
    height: names.length > 2 ? 240 : 340,
    x: { label: names[across] },
    layers: [
      { kind: "dots", name: "front", x, y, tip: (i) => tip(i).join("\n"), choose },
      { ...only(knee), name: "knee", label: "knee", colour: colour(2) },
      chosen !== knee && { ...only(chosen), name: "chosen", label: "chosen", colour: ORANGE },
    ],
  });
}

const kneeOf = ({ front, best }) =>
  Math.max(
    front.findIndex((point) => point.x.every((value, i) => value === best.x[i])),
    0,
  );

function chosenPoint(result, index) {
  const { x, costs } = result.front[index];
  const coordinates = coordinatesOf({ problem: result.problem, best: { x } }).flat();
  const row = (c) => [c.name, valueText(c), number(c.min), number(c.max)];
  const knee = index === kneeOf(result) ? ", the knee" : "";
  return html(
    "div.chosen",
    html("h3", `Point ${index + 1} of ${result.front.length}${knee}`),
    facts(objectiveNames(result).map((name, k) => [name, number(costs[k], 10)])),
    table(["Name", "Value", "Min", "Max"], coordinates.slice(0, MOST_TABULATED).map(row)),
  );
}

function frontSection(result) {
  if (!result.front?.length || !result.best.x || !result.problem?.variables) return false;
  const objectives = upTo(result.best.costs.length);
  const pairs = objectives.flatMap((up) => upTo(up).map((across) => [across, up]));
  const view = html("div");
  const about = { type: "range", min: 0, max: result.front.length - 1, "aria-label": "Point" };
  const slider = html("input", about);
  function choose(index) {
    const charts = pairs.map((pair) => frontChart(result, pair, index, choose));
    slider.value = index;
    view.replaceChildren(html("div.multiples", charts), chosenPoint(result, index));
  }
  slider.oninput = () => choose(Number(slider.value));
  choose(kneeOf(result));
  const remark =
    "From each point to any other, some objective is worse. Choose one to see its variables.";
  return section("front", "Pareto front", remark, view, slider);
}
