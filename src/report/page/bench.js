/* The page of a benchmark: speed and quality against swarm size, for each set of devices. */

/* `measure` has the `key` of a cell's value, and perhaps those of the `ends` of its whisker. */
function sizeChart(results, measure, rule) {
  const cells = results.filter((cell) => !cell.skipped || measure.key in cell);
  const { key, title, ends, format } = measure;
  const sizes = [...new Set(cells.map((cell) => cell.size))].sort((a, b) => a - b);
  const layers = [...new Set(results.map((cell) => cell.devices))].flatMap((name, index, names) => {
    const own = cells.filter((cell) => cell.devices === name);
    const values = (field) => own.map((cell) => cell[field]);
    const shared = { name, colour: colour(index), x: values("size"), y: values(key) };
    const tip = (i) => `${name}, size ${whole(own[i].size)}\n${(format ?? number)(own[i][key])}`;
    /* Like devices find the same costs, and must not hide each other. */
    const radius = 3 + (2.5 * (names.length - 1 - index)) / Math.max(names.length - 1, 1);
    return [
      ends && {
        ...shared,
        kind: "whiskers",
        look: "faint",
        y: values(ends[0]),
        to: values(ends[1]),
      },
      { ...shared, kind: "line" },
      { ...shared, kind: "dots", label: name, tip, radius },
    ];
  });
  const x = { label: "Swarm size", logFrom: 1, at: sizes };
  return chart({
    name: key,
    title,
    x,
    y: { logFrom: 8, fromZero: Boolean(format), ...measure },
    layers: [...layers, rule],
  });
}

function speedSection({ results }) {
  const charts = [
    { key: "evaluations_per_second", title: "Evaluations a second", format: brief },
    {
      key: "iteration_seconds",
      title: "Time of an iteration, with its quartiles",
      format: duration,
      ends: ["iteration_seconds_low", "iteration_seconds_high"],
    },
  ].map((measure) => sizeChart(results, measure));
  return charts.some(Boolean) && section("speed", "Speed", "", html("div.pair", charts));
}

function qualitySection({ results, target }) {
  const seeds = most(results.map((cell) => cell.seeds));
  if (!(seeds > 0)) return false;
  const rule = finite(target) && { kind: "rule", label: "target", colour: GREY, y: [target] };
  const cost = {
    key: "median_cost",
    title: "Final cost: median, best and worst",
    ends: ["best_cost", "worst_cost"],
    logFrom: 100,
  };
  const time = { key: "seconds_to_target", title: "Median time to the target", format: duration };
  const charts = [sizeChart(results, cost, rule), sizeChart(results, time)];
  const remark = !charts[0]
    ? "No size found a finite cost in half of its searches."
    : `${counted(seeds, "seed")} a size. It has a time if half of them reached the target.`;
  return section("quality", "Quality", remark, html("div.pair", charts));
}

function cellsSection({ results }, chosen) {
  const titles = [
    "Devices",
    "Size",
    "Iteration",
    "Evaluations/s",
    "Memory",
    "Balance",
    "Median cost",
    "Reached",
    "To target",
    "To end",
  ];
  const figures = (cell) => [
    duration(cell.iteration_seconds),
    brief(cell.evaluations_per_second),
    bytes(cell.peak_bytes),
    percent(cell.balance),
    number(cell.median_cost, 7),
    cell.seeds ? `${whole(cell.reached)} of ${whole(cell.seeds)}` : "–",
    duration(cell.seconds_to_target),
    duration(cell.seconds_to_end),
  ];
  const row = (cell) => [
    [cell.devices, " ", cell === chosen && flag("recommended", "good")],
    whole(cell.size),
    ...(cell.skipped && !cell.seeds ? [`Skipped: ${cell.skipped}`] : figures(cell)),
  ];
  return (
    results.length > 0 && section("cells", "Measurements", "", table(titles, results.map(row)))
  );
}

function benchPage(result) {
  const { results, recommended, target, seconds, gpu_faster_from_size: crossover } = result;
  const chosen = results.find(
    (cell) => cell.size === recommended?.size && cell.devices === recommended?.devices,
  );
  const rate = most(results.map((cell) => cell.evaluations_per_second));
  const fastest = results.find((cell) => cell.evaluations_per_second === rate);
  return [
    pageHeader(result, "benchmark"),
    result.interrupted &&
      notice("warn", "The benchmark was interrupted.", "These are the sizes that it finished."),
    !chosen &&
      notice("bad", "There is no size to recommend.", "None was measured and found a finite cost."),
    tiles([
      chosen && [
        "Recommended size",
        `${whole(chosen.size)} on ${chosen.devices}`,
        `the best by ${recommended.by}`,
      ],
      finite(target) && [
        "Target cost",
        number(target, 7),
        finite(chosen?.seconds_to_target) && `reached in ${duration(chosen.seconds_to_target)}`,
      ],
      fastest && [
        "Most evaluations/s",
        brief(rate),
        `${whole(fastest.size)} on ${fastest.devices}`,
      ],
      crossover !== undefined && [
        "The GPU is faster",
        crossover ? `from size ${whole(crossover)}` : "at no size",
      ],
    ]),
    warnings(result),
    speedSection(result),
    qualitySection(result),
    cellsSection(result, chosen),
    section(
      "settings",
      "Settings",
      "",
      facts([
        ...(result.devices ?? []).map((device) => [device.name, device.description]),
        ["Algorithm", result.algorithm],
        ["First seed", result.seed],
        ["Compiling", duration(seconds?.compile)],
        ["Loading", duration(seconds?.load)],
      ]),
    ),
  ];
}
