// The medication list: how each drug is taken now, and on request how it was taken before.

import { formatDate } from "./dates.js";
import { rowName, unitOf } from "./describe.js";
import { foldedList, groupBy, h } from "./dom.js";
import { t } from "./i18n.js";

const INITIAL_ITEMS = 8;
const ORDER = ["active", "planned", "held", "not-taking", "changed", "stopped", "given"];
const NOW = ["active", "planned"];

function sigOf({ dose, dose_upper, dose_unit, route, every_hours, as_needed }) {
  const amount = [dose, dose_upper].filter((one) => one !== null).map(t.exact);
  const parts = [
    dose !== null && [amount.join("–"), unitOf(dose_unit)].join(" ").trim(),
    t.routes[route],
    every_hours !== null && t.every(every_hours),
    as_needed && t.asNeeded,
  ];
  return parts.filter(Boolean).join(", ");
}

function datesOf({ start, end, status, last_noted }) {
  if (status === "given") return start ? formatDate(start) : t.noted(formatDate(last_noted));
  if (start && end) return `${formatDate(start)} – ${formatDate(end)}`;
  if (start) return (status === "active" ? t.since : t.from)(formatDate(start));
  return end ? t.takenUntil(formatDate(end)) : t.lastNoted(formatDate(last_noted));
}

export function medicationsCard(record) {
  const { medications, names } = record.overview;
  if (!medications.length) return null;

  const line = (row, named) =>
    h(
      "button.line",
      { onclick: () => record.choose(row.entry_id) },
      h(
        "span.name",
        named && [h("strong", rowName(row, names)), " "],
        sigOf(row) || (!named && t.doseUnknown),
        row.status !== "active" && [" ", h("span.tag", { class: row.status }, t.statuses[row.status])],
        row.reason && [" ", h("bdi.quiet", `(${row.reason})`)],
      ),
      " ",
      h("span.when", datesOf(row)),
    );

  const drugs = [...groupBy(medications, (row) => rowName(row, names)).values()].map((rows) => {
    const now = rows.filter((row) => NOW.includes(row.status));
    const shown = now.length ? now : [rows.findLast((row) => row.status !== "given") ?? rows.at(-1)];
    return { shown, earlier: rows.filter((row) => !shown.includes(row)).reverse() };
  });
  const rank = ({ shown }) => Math.min(...shown.map((row) => ORDER.indexOf(row.status)));
  drugs.sort((a, b) => rank(a) - rank(b) || b.shown[0].last_noted.localeCompare(a.shown[0].last_noted));

  const item = ({ shown, earlier }) =>
    h(
      "li",
      shown.map((row, at) => line(row, at === 0)),
      earlier.length > 0 &&
        h(
          "details",
          h("summary", t.earlierPeriods(earlier.length)),
          earlier.map((row) => line(row, false)),
        ),
    );
  const title = h("h2", h("i.swatch"), t.medications, " ", h("span.count", drugs.length));
  return h(
    "section.card.treatment.medications",
    { "aria-label": t.medications },
    title,
    foldedList(drugs, item, INITIAL_ITEMS, t.more),
  );
}
