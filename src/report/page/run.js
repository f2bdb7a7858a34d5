/* The page of a run. */

const EVALUATIONS = {
  key: "evaluations",
  label: "Evaluations",
  format: brief,
  whole: true,
  logFrom: 50,
};
const CLOCKS = [
  EVALUATIONS,
  { key: "iteration", label: "Iterations", format: brief, whole: true, logFrom: 50 },
  { key: "seconds", label: "Seconds", logFrom: 50 },
];

const STOPS = new Map(
  Object.entries({
    iterations: "at its iteration limit",
    evaluations: "at its evaluation limit",
    seconds: "at its time limit",
    target: "reached the target",
    settled: "settled",
    stall_iterations: "stalled",
    stall_seconds: "stalled",
    error: "failed",
  }),
);
const stopText = (stop) => STOPS.get(stop) ?? stop;

function stateNotices({ best, stop, error, resumed_from: resumed }) {
  const kept =
    best.x && (stop === "error" || stop === "interrupted")
      ? "This is the best point until then."
      : "";
  const failure = error?.status !== 5 && error?.message;
  return [
    (stop === "error" || failure) &&
      notice("bad", stop === "error" ? "The run failed." : "Error:", [
        failure,
        failure && "\n",
        kept,
      ]),
    stop === "interrupted" && notice("warn", "The run was interrupted.", kept),
    !best.x &&
      notice(
        "bad",
        "No cost was finite.",
        "Try “starling eval” at a point, and look for NaN in the data.",
      ),
    best.violation > 0 &&
      notice(
        "bad",
        "No point was feasible.",
        `This one is the nearest, and misses the constraints by ${number(best.violation)}.`,
      ),
    finite(resumed) &&
      notice("good", "Resumed", `from a checkpoint at iteration ${whole(resumed)}.`),
  ];
}

function costTile({ best, problem, front }) {
  if (front) return ["Points on the front", whole(front.length), "The knee stands for them below"];
  const remarks = [
    best.draws > 0 && `± ${number(best.cost_error, 2)}, from ${counted(best.draws, "draw")}`,
    problem?.constraints && best.x && (best.violation > 0 ? "infeasible" : "feasible"),
  ];
  return [
    problem?.noisy ? "Mean cost" : problem?.maximize ? "Highest cost" : "Best cost",
    number(best.cost, best.cost_error > 0 ? digitsFor(best.cost, best.cost_error / 10) : 10),
    remarks.filter(Boolean).join("; "),
  ];
}

function callsTile({ calls, seconds }) {
  if (!calls) return false;
  const searched = seconds?.search - (seconds?.before_resuming ?? 0);
  const remarks = [
    `${percent(calls.busy_seconds / (calls.parallel * searched))} busy`,
    calls.failed > 0 && `${whole(calls.failed)} failed`,
    calls.late > 0 && `${whole(calls.late)} late`,
  ];
  return ["Calls at a time", whole(calls.parallel), remarks.filter(Boolean).join(", ")];
}

function runTiles({
  best,
  front,
  calls,
  problem,
  rows,
  runs,
  seconds,
  evaluations,
  iterations,
  nonfinite,
  stop,
}) {
  const isFit = problem?.least_squares && !problem.loss && rows && best.x;
  const rate = evaluations / seconds?.search;
  return tiles([
    costTile({ best, problem, front }),
    isFit && [
      "RMS residual",
      number(Math.sqrt(best.cost / rows.count / (problem.residuals ?? 1)), 4),
      `over ${counted(rows.count, "row")}`,
    ],
    runs && [
      "Runs that agree",
      `${whole(runs.agree)} of ${whole(runs.count)}`,
      "with the best one",
    ],
    ["Iterations", whole(iterations), stopText(stop)],
    ["Evaluations", whole(evaluations), nonfinite > 0 && `${whole(nonfinite)} were not finite`],
    seconds && [
      "Search time",
      duration(seconds.search),
      finite(rate) && `${brief(rate)} evaluations/s`,
    ],
    callsTile({ calls, seconds }),
  ]);
}

function convergenceCharts(trace, view, clock) {
  const x = trace[clock.key];
  const tip = (i) =>
    [
      `cost ${number(trace.cost[i], 10)}`,
      ...(trace.violation?.[i] ? [`violation ${number(trace.violation[i], 3)}`] : []),
      `iteration ${whole(trace.iteration[i])}, ${duration(trace.seconds[i])}`,
      counted(trace.evaluations[i], "evaluation"),
    ].join("\n");
  const marks = (y, shade) => [
    { kind: "steps", colour: shade, x, y },
    {
      kind: "dots",
      name: "milestones",
      radius: x.length > 60 ? 1.8 : 2.6,
      colour: shade,
      x,
      y,
      tip,
    },
  ];
  const infeasible = trace.violation?.some(Boolean) && {
    kind: "dots",
    label: "infeasible",
    radius: 3.6,
    colour: ORANGE,
    x,
    y: view.y.map((y, i) => (trace.violation[i] ? y : null)),
  };
  return html(
    "div.pair",
    chart({
      name: "cost",
      title: view.title,
      x: clock,
      y: view,
      layers: [...marks(view.y, BLUE), infeasible],
    }),
    infeasible &&
      chart({
        name: "violation",
        title: "Its violation",
        x: clock,
        y: { logFrom: 30 },
        layers: marks(trace.violation, ORANGE),
      }),
  );
}

function convergenceSection({ trace, best, front }) {
  if (!trace?.cost.length) return false;
  const gaps = trace.cost.map((cost) => Math.abs(cost - best.cost));
  const title = front ? "First objective of the knee" : "Cost of the best point";
  const views = [
    { label: "Cost", title, y: trace.cost, logFrom: 30 },
    gaps.some(Boolean) && {
      label: "Gap",
      title: "Distance from the final cost",
      y: gaps,
      logFrom: 3,
    },
  ];
  const make = (view, clock) => convergenceCharts(trace, view, clock);
  return section(
    "convergence",
    "Convergence",
    "",
    ...switchable([views.filter(Boolean), CLOCKS], make),
  );
}

function runsSection({ runs, problem }) {
  if (!runs) return false;
  const sign = problem?.maximize ? -1 : 1;
  const rank = (a, b) => !a.x - !b.x || a.violation - b.violation || sign * (a.cost - b.cost);
  const each = [...runs.each].sort(rank);
  const x = each.map((_, i) => i + 1);
  const verdict = (run) =>
    !run.x
      ? "no finite cost"
      : run.violation > 0
        ? "infeasible"
        : run.agrees
          ? "agrees with the best"
          : "ended elsewhere";
  const tip = (i) => `seed ${each[i].seed}\ncost ${number(each[i].cost, 10)}`;
  const layer = ([label, shade]) => ({
    kind: "dots",
    name: label,
    label,
    colour: shade,
    x,
    tip,
    y: each.map((run) => (verdict(run) === label ? run.cost : null)),
  });
  /* So that differences in the last digits do not look like a spread. */
  const near = each[0]?.x ? [0.9999, 1.0001].map((factor) => factor * each[0].cost) : [];
  const spread = chart({
    name: "runs",
    title: "Final cost",
    height: 230,
    x: { label: "Runs, best first", whole: true },
    y: { logFrom: 100, include: near },
    layers: [
      ["agrees with the best", BLUE],
      ["ended elsewhere", ORANGE],
      ["infeasible", GREY],
    ].map(layer),
  });
  const row = (run) => [
    run.seed,
    number(run.cost, 10),
    verdict(run),
    stopText(run.stop),
    whole(run.evaluations),
  ];
  const list = () => table(["Seed", "Cost", "Outcome", "Stop", "Evaluations"], each.map(row));
  const [median, worst] = [runs.median_cost, runs.worst_cost].map((cost) =>
    finite(cost) ? number(cost) : "not finite",
  );
  const remark = `The median cost is ${median}, and the worst is ${worst}.`;
  return section("runs", "Spread over runs", remark, [spread, folded("Every run", list)]);
}

function bar(name, share, shade, ends) {
  const fill = html("i.fill", {
    style: `left:0;width:${100 * clamp(share || 0, 0, 1)}%;color:${shade}`,
  });
  return html(
    `div.${name}`,
    html("div.gauge", fill),
    html(
      "div.ends",
      ends.map((text) => html("span", text)),
    ),
  );
}

/* Where the rows are spread, every device evaluates every point, on its own part of them. */
function devicesSection({ devices, seconds, placement }) {
  if (!devices?.length) return false;
  const isSpread = placement !== undefined && placement !== "replicate";
  const work = devices.map((device) => (isSpread ? device.rows : device.evaluations));
  const searched = seconds?.search - (seconds?.before_resuming ?? 0);
  const row = (device, i) => {
    const idle = Math.max(searched - device.busy_seconds, 0);
    const about = [
      device.description,
      finite(device.rank) && `rank ${device.rank}`,
      `peak ${bytes(device.peak_bytes)}`,
      device.streamed_rows > 0 && `streams ${counted(device.streamed_rows, "row")}`,
    ];
    return html(
      "div.item.device",
      html("div", html("b", device.name), html("div.soft", about.filter(Boolean).join(" · "))),
      bar("share", work[i] / sum(work), BLUE, [
        `${percent(work[i] / sum(work))} share`,
        counted(work[i], isSpread ? "row" : "evaluation"),
      ]),
      bar("busy", device.busy_seconds / searched, colour(2), [
        `busy ${duration(device.busy_seconds)}`,
        `idle ${duration(idle)} (${percent(idle / searched)})`,
      ]),
    );
  };
  const remark =
    "A device is idle while it waits for another, or for the search to choose its next points.";
  return section("devices", "Devices", remark, html("div.list", devices.map(row)));
}

function settingsSection({ seed, algorithm, size, precision, placement, rows, seconds }) {
  const time = (key) => finite(seconds?.[key]) && duration(seconds[key]);
  return section(
    "settings",
    "Settings",
    "",
    facts([
      ["Algorithm", algorithm],
      ["Swarm size", size && whole(size)],
      ["Seed", seed],
      ["Precision", precision],
      ["Placement", placement],
      ["Rows read", rows?.share_read < 0.995 && percent(rows.share_read)],
      ["Opening devices", time("open")],
      ["Compiling", time("compile")],
      ["Loading", time("load")],
    ]),
  );
}

function runPage(result) {
  const variables = result.best.x && result.problem?.variables ? coordinatesOf(result) : [];
  return [
    pageHeader(result, "run"),
    stateNotices(result),
    runTiles(result),
    !result.front && boundNotice(variables),
    warnings(result),
    fitSection(result),
    frontSection(result),
    variablesSection(variables, result),
    uncertaintySection(variables, result),
    convergenceSection(result),
    runsSection(result),
    devicesSection(result),
    settingsSection(result),
  ];
}
