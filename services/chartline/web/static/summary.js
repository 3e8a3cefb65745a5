// Active problems, current treatments and open plans.

import { formatMonth, dayOf } from "./dates.js";
import { flagsOf, hasOnset, nameOf, startOf, tags, valueOf } from "./describe.js";
import { fill, h, withArrowKeys } from "./dom.js";
import { t } from "./i18n.js";

export const INITIAL_ITEMS = 6;
// What no note has mentioned for so long may be over, and the line says so.
const STALE_DAYS = 120;
const LISTS = { active_problems: "problem", current_treatments: "treatment", open_plans: "plan" };

function timing(entry, lastNote) {
  if (entry.planned && entry.date) return entry.latest < lastNote ? t.wasDue(formatMonth(entry.date)) : startOf(entry);
  if (dayOf(lastNote) - dayOf(entry.last_noted) > STALE_DAYS) return t.lastNoted(formatMonth(entry.last_noted));
  if (entry.planned) return t.undated;
  return hasOnset(entry) ? t.since(formatMonth(entry.date)) : t.noted(formatMonth(entry.latest ?? entry.first_noted));
}

export function summaryCards(record) {
  const { entries, summary, last_note } = record.overview;
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const line = (id) => {
    const entry = byId.get(id);
    const flags = flagsOf(entry).filter((flag) => flag !== "planned");
    const name = h("span.name", nameOf(entry), entry.value && h("span.quiet", ` ${valueOf(entry)}`), tags(flags));
    const button = h(
      "button.line",
      { "data-entry": id, onclick: () => record.choose(id) },
      name,
      " ",
      h("span.when", timing(entry, last_note)),
    );
    return h("li", button);
  };

  const cards = Object.entries(LISTS).map(([list, colour]) => {
    const ids = summary[list];
    const body = h("div");
    const draw = (count) => {
      const unfold = () => draw(ids.length).querySelectorAll(".line")[count].focus();
      return fill(
        body,
        ids.length ? withArrowKeys(h("ul", ids.slice(0, count).map(line)), ".line") : h("p.empty", t.noneFound),
        ids.length > count && h("button.plain.more", { onclick: unfold }, t.more(ids.length - count)),
      );
    };
    const title = h("h2", h("i.swatch"), t.summary[list], " ", h("span.count", ids.length));
    return h("section.card", { class: colour, "aria-label": t.summary[list] }, title, draw(INITIAL_ITEMS));
  });
  return h("div.summary", cards);
}
