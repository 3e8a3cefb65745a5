// Breast imaging: its frames in words, and lesions' sizes and risk scores from one report to the next.

import { dayOf, formatDate } from "./dates.js";
import { labelOf } from "./describe.js";
import { fill, groupBy, h, withArrowKeys } from "./dom.js";
import { t } from "./i18n.js";

const INITIAL_ITEMS = 5;
// Where each letter of category 4 is drawn, against a plain 4.
const SUBCATEGORY_STEPS = { A: -0.4, B: 0, C: 0.4 };
const [WIDTH, HEIGHT, MARGIN] = [72, 24, 4];

function placeOf({ laterality, quadrant, clock, distance_mm, organ }) {
  const parts = [
    t.sides[laterality],
    t.quadrants[quadrant] ?? quadrant,
    clock && t.clock(Math.floor(clock), clock % 1 > 0),
    distance_mm && t.fromNipple(t.number(distance_mm)),
    organ === "other" && t.outsideBreast,
  ];
  return parts.filter(Boolean).join(", ");
}

export const isBreastFrame = ({ domain }) => domain === "breast";

const scoreOf = ({ score, subcategory }) => `${score}${subcategory ?? ""}`;

/** What one report says of a lesion. */
function stateOf({ resolved, size_mm }) {
  if (resolved) return t.gone;
  return size_mm === null ? t.seen : `${t.number(size_mm)} mm`;
}

/** What kind of frame it is, and its fields in words. */
export function breastFrame({ type, fields }) {
  const { laterality, quadrant, clock, distance_mm, organ, ...others } = fields;
  const { score, subcategory, density, procedure, size_mm, temporality, ...rest } = others;
  const details = [
    score !== undefined && scoreOf({ score, subcategory }),
    density && "ABCD"[density - 1],
    t.procedures[procedure] ?? procedure,
    size_mm && `${t.number(size_mm)} mm`,
    placeOf({ laterality, quadrant, clock, distance_mm, organ }),
    temporality !== "overlap" && t.temporalities[temporality],
    // A hospital may have added fields to the schema.
    ...Object.entries(rest).map(([name, value]) => t.labelled(name, value)),
  ];
  return { kind: t.frameTypes[type] ?? type, details: details.filter(Boolean) };
}

/** The scale starts at zero, so that a small change looks small. */
function sparkline(points, top) {
  const [first, last] = [points[0].day, points.at(-1).day];
  const placed = points.map(({ day, value }) => [
    MARGIN + ((day - first) / (last - first || 1)) * (WIDTH - 2 * MARGIN),
    HEIGHT - MARGIN - (value / (top || 1)) * (HEIGHT - 2 * MARGIN),
  ]);
  const dots = placed.map(([cx, cy]) => h("circle", { cx, cy, r: 2.2 }));
  return h(
    "svg.spark",
    { width: WIDTH, height: HEIGHT, "aria-hidden": true },
    h("polyline", { points: placed.join(" ") }),
    dots,
  );
}

function scoreTrend(observations) {
  if (observations.length < 2) return null;
  const points = observations.map(({ date, score, subcategory }) => ({
    day: dayOf(date),
    value: score + (SUBCATEGORY_STEPS[subcategory] ?? 0),
  }));
  return sparkline(points, 6);
}

function sizeTrend(observations) {
  if (observations.at(-1).resolved) return t.gone;
  const points = observations
    .filter((one) => one.size_mm !== null)
    .map((one) => ({ day: dayOf(one.date), value: one.size_mm }));
  if (points.length < 2) return null;
  const growth = Math.round((points.at(-1).value - points[0].value) * 10) / 10;
  const sign = growth > 0 ? "+" : "−";
  const words = growth ? `${sign}${t.number(Math.abs(growth))} mm` : t.unchanged;
  return [sparkline(points, Math.max(...points.map((point) => point.value))), words];
}

export function imagingCard(record) {
  const { lesions, risk_scores } = record.overview;
  if (!lesions.length && !risk_scores.length) return null;
  const weight = ({ observations }) => observations.length + observations.filter((one) => one.size_mm !== null).length;
  const ranked = lesions.toSorted((a, b) => weight(b) - weight(a));
  const body = h("div");

  function draw(count) {
    const rows = [
      ...ranked.slice(0, count).map((one) => [t.lesionName(one.label) ?? labelOf(one), placeOf(one), one.observations, "size_mm"]),
      ...[...groupBy(risk_scores, (one) => one.laterality)].map(([side, all]) => [
        t.riskScore,
        t.sides[side],
        all,
        "score",
      ]),
    ];
    const days = [...new Set(rows.flatMap(([, , all]) => all.map((one) => one.date)))].sort();
    const row = ([name, place, observations, measure]) => {
      const button = (one) => {
        const words = measure === "score" ? scoreOf(one) : stateOf(one);
        const frame = one.laterality ?? "any";
        return h("button.plain", { title: t.openNote, onclick: () => record.openNote(one, frame) }, words);
      };
      const cells = days.map((day) => h("td", observations.filter((one) => one.date === day).map(button)));
      return h(
        "tr",
        h("th", { scope: "row" }, name, place && h("span.quiet", ` (${place})`)),
        cells,
        h("td.trend", measure === "score" ? scoreTrend(observations) : sizeTrend(observations)),
      );
    };
    const columns = [t.finding, ...days.map(formatDate), t.change].map((name) => h("th", { scope: "col" }, name));
    const table = h("table", h("thead", h("tr", columns)), h("tbody", rows.map(row)));
    const unfold = () =>
      draw(ranked.length)
        .querySelector(`tbody tr:nth-child(${count + 1}) button`)
        .focus();
    const scrolling = h("div.scrolling", withArrowKeys(table, "button", ["ArrowLeft", "ArrowRight"]));
    // Of more reports than fit, the latest are in view.
    requestAnimationFrame(() => (scrolling.scrollLeft = scrolling.scrollWidth));
    return fill(
      body,
      scrolling,
      ranked.length > count && h("button.plain.more", { onclick: unfold }, t.more(ranked.length - count)),
    );
  }
  return h("section.card.imaging", { "aria-label": t.imaging }, h("h2", t.imaging), draw(INITIAL_ITEMS));
}
