// Each series of results: its latest value, a small plot, and on request every value.

import { bounds, formatDate } from "./dates.js";
import { rowName, unitOf } from "./describe.js";
import { foldedList, groupBy, h } from "./dom.js";
import { t } from "./i18n.js";

const INITIAL_ITEMS = 8;
const [WIDTH, HEIGHT, MARGIN] = [120, 28, 5];
const SIGNS = { "<=": "≤", ">=": "≥" };
const OUT_OF_RANGE = ["high", "low", "abnormal"];

function valueOf({ number, upper, comparator, unit, finding, text }) {
  if (number === null) return finding ? "" : text;
  const range = [number, upper].filter((one) => one !== null).map(t.exact);
  return [SIGNS[comparator] ?? comparator, range.join("–"), unitOf(unit)].filter(Boolean).join(" ");
}

/** A high value is a triangle that points up, and a low one points down, so that no colour is needed. */
function pointAt([x, y], finding) {
  const tip = { high: -1, low: 1 }[finding];
  if (!tip) return h("circle", { cx: x, cy: y, r: 2.2 });
  const corners = [
    [x, y + 4.5 * tip],
    [x - 4, y - 3 * tip],
    [x + 4, y - 3 * tip],
  ];
  return h("polygon", { class: finding, points: corners.join(" ") });
}

/** Only dated numbers in one unit are drawn. The scale runs from the lowest to the highest, and its name says so. */
function plotOf(rows) {
  const dated = rows.filter((row) => row.date && row.number !== null);
  const unit = dated.findLast((row) => row.unit)?.unit ?? null;
  const isOneUnit = dated.every((row) => [unit, null].includes(row.unit));
  const drawn = dated.filter((row) => isOneUnit || row.unit === unit);
  if (drawn.length < 2) return null;
  const days = drawn.map((row) => bounds(row.date).reduce((first, last) => (first + last) / 2));
  const values = drawn.map((row) => (row.number + (row.upper ?? row.number)) / 2);
  const scaled = (all, size) => {
    const [least, most] = [Math.min(...all), Math.max(...all)];
    return all.map((one) => MARGIN + (most > least ? (one - least) / (most - least) : 0.5) * (size - 2 * MARGIN));
  };
  const heights = scaled(values, HEIGHT);
  const points = scaled(days, WIDTH).map((x, at) => [x, HEIGHT - heights[at]]);
  const name = t.plotted(drawn.length, t.exact(Math.min(...values)), t.exact(Math.max(...values)));
  return h(
    "svg.spark",
    { width: WIDTH, height: HEIGHT, role: "img", "aria-label": name },
    h("title", name),
    h("polyline", { points: points.toSorted(([a], [b]) => a - b).join(" ") }),
    points.map((point, at) => pointAt(point, drawn[at].finding)),
  );
}

export function resultsCard(record) {
  const { measurements, names } = record.overview;
  if (!measurements.length) return null;
  const nameOf = (row) => [rowName(row, names), row.laterality && `(${t.sides[row.laterality]})`].filter(Boolean).join(" ");

  const line = (row, name, plot) =>
    h(
      "button.line",
      { onclick: () => record.choose(row.entry_id) },
      h(
        "span.name",
        name && [h("strong", name), " "],
        valueOf(row),
        row.finding && [" ", h("span.tag", { class: OUT_OF_RANGE.includes(row.finding) && "conflict" }, t.results[row.finding])],
      ),
      plot,
      " ",
      h("span.when", row.date ? formatDate(row.date) : t.noted(formatDate(row.first_noted))),
    );

  const series = [...groupBy(measurements, nameOf)].map(([name, rows]) => {
    const latest = rows.findLast((row) => row.date) ?? rows.at(-1);
    const weight = rows.filter((row) => row.number !== null).length + Number(OUT_OF_RANGE.includes(latest.finding));
    return { name, rows, latest, weight };
  });
  series.sort((a, b) => b.weight - a.weight);

  const item = ({ name, rows, latest }) => {
    const others = rows.filter((row) => row !== latest);
    // A long record has thousands of values, so they are drawn when they are asked for.
    const ontoggle = ({ target }) => {
      const ordered = [...others.filter((row) => row.date).reverse(), ...others.filter((row) => !row.date)];
      if (target.childElementCount === 1) target.append(...ordered.map((row) => line(row)));
    };
    const history = others.length > 0 && h("details", { ontoggle }, h("summary", t.otherResults(others.length)));
    return h("li", line(latest, name, plotOf(rows)), history);
  };
  const title = h("h2", h("i.swatch"), t.measurements, " ", h("span.count", series.length));
  return h(
    "section.card.test.results",
    { "aria-label": t.measurements },
    title,
    foldedList(series, item, INITIAL_ITEMS, t.more),
  );
}
