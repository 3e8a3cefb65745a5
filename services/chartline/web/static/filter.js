// The one filter of a patient's chart, list and downloads. Its `view` is a set of fields of the URL.

import { dateInput } from "./date-input.js";
import { bounds, dayOf } from "./dates.js";
import { CATEGORIES, concernsPatient, searchText } from "./describe.js";
import { debounced, h, select } from "./dom.js";
import { folded, t } from "./i18n.js";

export const viewIn = ({ words, category, since, until, all, view }) => ({ words, category, since, until, all, view });

export const narrows = ({ words, category, since, until }) => Boolean(words || category || since || until);

/** As `touches` in stages/timeline/selecting.py. */
function touches({ date, earliest, latest, end_date, ongoing, last_noted }, since, until) {
  if (!earliest && !latest) return false;
  let [first, last] = [dayOf(earliest ?? latest), dayOf(latest ?? earliest)];
  if (!date && !ongoing && !end_date && !(earliest && latest)) {
    if (earliest ? until !== undefined : since !== undefined) return false;
  }
  if (end_date) last = Math.max(last, bounds(end_date)[1]);
  else if (ongoing) last = Math.max(last, dayOf(last_noted));
  return (since ?? last) <= last && first <= (until ?? first);
}

export function passing({ entries, kinds }, view) {
  const phrase = folded(view.words ?? "").trim();
  const words = phrase.split(/\s+/).filter(Boolean);
  const named = kinds.filter(({ names }) => phrase && names.some((name) => folded(name) === phrase));
  const concepts = new Set(named.flatMap((kind) => kind.concepts));
  const [since, until] = [view.since, view.until].map((day, end) => (day ? bounds(day)?.[end] : undefined));
  return entries.filter(
    (entry) =>
      (view.all || concernsPatient(entry)) &&
      (!view.category || entry.category === view.category) &&
      ((since ?? until) === undefined || touches(entry, since, until)) &&
      (concepts.has(entry.concept) || words.every((word) => searchText(entry).includes(word))),
  );
}

/** Changes `view` as the user types, and calls `onChange`. */
export function filterControls(view, onChange) {
  const words = h("input", { type: "search", "aria-label": t.filter, placeholder: t.filter, value: view.words });
  const categories = [["", t.everyCategory], ...CATEGORIES.map((name) => [name, t.lanes[name]])];
  const category = select(categories, view.category ?? "", { "aria-label": t.showOnly });
  const [[since], [until]] = [view.since, view.until].map((value) => dateInput(value));
  const all = h("input", { type: "checkbox", checked: Boolean(view.all) });
  const read = () => {
    // The pause after typing may outlast the page.
    if (!element.isConnected) return;
    const day = (input) => (input.validity.valid ? input.value.trim() : "");
    const period = { since: day(since), until: day(until) };
    Object.assign(view, { words: words.value.trim(), category: category.value, all: all.checked && "1", ...period });
    onChange();
  };
  const element = h(
    "div.tools.filters",
    { oninput: debounced(read, 120) },
    words,
    category,
    h("label.check", t.fromDay, since),
    h("label.check", t.toDay, until),
    h("label.check", { title: t.everythingHelp }, all, t.everything),
  );
  return {
    element,
    setPeriod(first) {
      if (since.value === first && !until.value) return;
      [since.value, until.value] = [first, ""];
      [since, until].forEach((input) => input.setCustomValidity(""));
      read();
    },
  };
}
