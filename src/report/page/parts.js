/* Numbers as text, and the pieces of a page. A result's text is never read as markup. */

const finite = Number.isFinite;
const least = (values) => values.reduce((a, b) => (finite(b) && b < a ? b : a), Infinity);
const most = (values) => values.reduce((a, b) => (finite(b) && b > a ? b : a), -Infinity);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const upTo = (count) => Array.from({ length: count }, (_, i) => i);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const colour = (index) => `var(--c${index % 8})`;
const [BLUE, ORANGE, GREY] = [0, 1, 7].map(colour);

function number(value, digits = 6) {
  if (!finite(value)) return "–";
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  const isPlain = size === 0 || (size >= 1e-4 && size < 10 ** Math.max(digits, 6));
  return (isPlain ? String(rounded) : rounded.toExponential()).replace("e+", "e");
}

/* The digits that tell apart values of about `size` which differ by `step`. */
function digitsFor(size, step) {
  const digits = Math.floor(Math.log10(Math.abs(size))) - Math.floor(Math.log10(step)) + 1;
  return finite(digits) ? clamp(digits, 1, 17) : 6;
}

const whole = (value) => (finite(value) ? value.toLocaleString("en-US") : "–");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (finite(share) ? `${Number((100 * share).toFixed(1))}%` : "–");

function scaled(value, units) {
  if (!finite(value)) return "–";
  const [size, name] = units.findLast(([from]) => value >= from) ?? units[0];
  return number(value / size, 3) + name;
}

const duration = (seconds) =>
  scaled(seconds, [
    [1e-6, " µs"],
    [1e-3, " ms"],
    [1, " s"],
    [60, " min"],
    [3600, " h"],
  ]);
const brief = (count) =>
  scaled(
    count,
    ["", "k", "M", "G", "T"].map((u, i) => [1000 ** i, u]),
  );
const bytes = (count) =>
  scaled(
    count,
    [" B", " KiB", " MiB", " GiB", " TiB"].map((u, i) => [1024 ** i, u]),
  );

/* `name` is a tag with its classes, as in "p.soft". A child may be a list, or false for none. */
function build(space, name, parts) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElementNS(space, tag);
  node.classList.add(...classes.filter(Boolean));
  for (const part of parts.flat(Infinity)) {
    if (part instanceof Node || (part && typeof part === "string")) node.append(part);
    else if (part) for (const key in part) node.setAttribute(key, part[key]);
  }
  return node;
}

const html = (name, ...parts) => build("http://www.w3.org/1999/xhtml", name, parts);
const svg = (name, ...parts) => build("http://www.w3.org/2000/svg", name, parts);

const flag = (text, tone = "") => html(`span.flag.${tone}`, text);
const notice = (tone, lead, text) => html(`p.notice.${tone}`, html("b", lead), " ", text);

function section(id, title, remark, content, controls) {
  const heading = html("div.heading", html("h2", title), controls);
  return html("section", { id }, heading, remark && html("p.soft", remark), content);
}

/* Each entry is a label, a value and perhaps a remark, or false. */
function terms(listName, entryName, entries) {
  const entry = ([label, value, remark]) =>
    html(entryName, html("dt", label), html("dd.value", value), remark && html("dd.soft", remark));
  return html(listName, entries.filter((given) => given && given[1]).map(entry));
}

const tiles = (entries) => terms("dl.tiles", "div.tile", entries);
const facts = (entries) => terms("dl.facts", "div", entries);

/* A row with too few cells lets its last one span the rest. */
function table(titles, rows) {
  const cell = (text, i, row) => {
    const spans = i === row.length - 1 && row.length < titles.length;
    return html("td", spans && { colspan: titles.length - i }, text);
  };
  const head = html(
    "thead",
    html(
      "tr",
      titles.map((title) => html("th", title)),
    ),
  );
  const body = html(
    "tbody",
    rows.map((row) => html("tr", row.map(cell))),
  );
  return html("div.scroll", { tabindex: 0 }, html("table", head, body));
}

/* Makes its content when it is first opened. */
function folded(title, make) {
  const node = html("details", html("summary", title));
  node.addEventListener("toggle", () => node.append(make()), { once: true });
  return node;
}

/* A view that `make` draws from one option of each group, and the buttons that choose them. */
function switchable(groups, make) {
  const chosen = groups.map((options) => options[0]);
  const view = html("div", make(...chosen));
  const buttons = (options, group) =>
    options.map((option, index) => {
      const button = html("button", { type: "button", "aria-pressed": index === 0 }, option.label);
      button.onclick = () => {
        for (const other of button.parentNode.children)
          other.setAttribute("aria-pressed", other === button);
        chosen[group] = option;
        view.replaceChildren(make(...chosen));
      };
      return button;
    });
  const choices = groups.map(
    (options, i) => options.length > 1 && html("div.choice", buttons(options, i)),
  );
  return [view, html("div.choices", choices)];
}

function pageHeader(result, kind) {
  const { job, objectives, maximize, least_squares: isFit, loss, noisy, constraints } =
    result.problem ?? {};
  const cost = result.problem?.cost ?? objectives?.join(";  ");
  const name = job?.match(/([^/]+\/)?job\.json$|[^/]*$/)[0] || `A ${kind}`;
  document.title = `${name} · Starling ${kind}`;
  const total = loss ? `the ${loss} loss of ` : isFit ? "the sum of squares of " : "";
  const aim = `${maximize ? "maximise" : "minimise"} ${noisy ? "the mean of " : total}`;
  const line = (lead, text) => html("code", html("span.soft", lead), text);
  return html(
    "header",
    html("div.kind", `Starling ${kind}`),
    html("h1", name),
    html("p", cost && line(aim, cost), constraints && line("subject to ", constraints.join(";  "))),
  );
}

const warnings = (result) =>
  (result.warnings ?? []).map((text) => notice("warn", "Warning.", text));
