// The timeline as a chart: a lane for each category, and in it a row for each thing with all its repeats.

import { bounds, dateOf, dayOf, formatDay } from "./dates.js";
import * as describe from "./describe.js";
import { fill, groupBy, h } from "./dom.js";
import { markElement, placeMarks } from "./marks.js";
import { Scale, extentOf } from "./scale.js";
import { enablePanZoom } from "./pan-zoom.js";
import { INITIAL_ITEMS } from "./summary.js";
import { therapyRows } from "./tumours.js";
import { t } from "./i18n.js";

const INITIAL_ROWS = { problem: 10, treatment: 10, test: 10, occurrence: 4 };
const ROWS_PER_STEP = 25;
const REVIEWED_BONUS = 1;
const SUMMARY_BONUS = 0.3;

function legend() {
  const sample = (name, ...classes) => h("li", markElement("span", classes, { "aria-hidden": true }), name);
  return h(
    "ul.legend",
    { "aria-label": t.legend.title },
    sample(t.legend.day, "day"),
    sample(t.legend.range, "range"),
    sample(t.legend.by, "by"),
    sample(t.legend.course, "day", "long", "ongoing"),
    sample(t.flags.planned, "day", "planned"),
    sample(t.flags.hedged, "day", "hedged"),
    sample(t.flags.conflict, "day", "conflict"),
  );
}

export function chartView(record, setPeriod) {
  const scale = new Scale();
  const [axis, grid, lanes, period] = [h("div.track"), h("div.track"), h("div.lanes"), h("div.label")];
  const tip = h("div.tip", { hidden: true, "aria-hidden": true });
  const plot = h(
    "div.plot",
    { role: "group", "aria-label": t.chartHelp },
    h("div.row.axis", { "aria-hidden": true }, period, axis),
    h("div.row.grid", { "aria-hidden": true }, h("div"), grid),
    lanes,
  );
  const unfolded = {};
  // Each row's marks, in time order.
  let rows = [];
  let filteredTo = null;

  function place() {
    const width = axis.clientWidth;
    if (!width || scale.from === null) return;
    const x = (day) => ((day - scale.from) / scale.span) * width;
    const at = (element, day) => {
      element.style.left = `${Math.max(x(day), -1)}px`;
      return element;
    };
    const ticks = scale.ticks(width);
    const last = record.overview.last_note;
    fill(
      axis,
      ticks.filter(({ day }) => x(day) < width - 56).map(({ day, name }) => at(h("span", name), day)),
    );
    fill(
      grid,
      ticks.map(({ day }) => at(h("i"), day)),
      last && at(h("i.future"), dayOf(last) + 0.5),
    );
    period.textContent = [scale.from, scale.to]
      .map((day) => formatDay(day, scale.span < 120 ? "dmy" : "my"))
      .join(" – ");
    rows.forEach((marks) => placeMarks(marks, x, width));
    keepTabStop();
  }

  function keepTabStop() {
    if (lanes.querySelector(".mark[tabindex='0']:not([hidden])")) return;
    lanes.querySelector(".mark[tabindex='0']")?.setAttribute("tabindex", -1);
    const shown = ".mark[data-entry]:not([hidden])";
    (lanes.querySelector(`${shown}[aria-current]`) ?? lanes.querySelector(shown))?.setAttribute("tabindex", 0);
  }

  function entryMark(entry, isAlone) {
    const extent = extentOf(entry);
    const classes = [
      extent.shape,
      extent.end > extent.last && "long",
      entry.ongoing && "ongoing",
      ...describe.flagsOf(entry),
    ];
    const caption = [isAlone && describe.whenOf(entry), describe.valueOf(entry)].filter(Boolean).join(" · ");
    const attributes = {
      tabindex: -1,
      "data-entry": entry.id,
      "aria-label": describe.accessibleLabel(entry),
      "aria-current": entry.id === record.chosen || null,
      onclick: () => record.choose(entry.id),
    };
    return { id: entry.id, extent, caption, element: markElement("button", classes, attributes, caption) };
  }

  function row(label, marks, classes) {
    rows.push(marks.sort((a, b) => a.extent.first - b.extent.first));
    return h(
      "div.row",
      { class: classes },
      label,
      h(
        "div.track",
        marks.map((mark) => mark.element),
      ),
    );
  }

  function entryRow(entries) {
    const [first, name] = [entries[0], describe.nameOf(entries[0])];
    const latest = entries.findLast((entry) => entry.date) ?? entries.at(-1);
    // The marks are the buttons. This is a wider target for the mouse.
    const label = h(
      "div.label",
      { title: name, onclick: () => record.choose(latest.id) },
      // A long name is cut short, and its side never is.
      h("span.name", describe.labelOf(first)),
      describe.sideOf(first),
      describe.tags(describe.qualifiersOf(first)),
      entries.length > 1 && h("span.count", `×${entries.length}`),
    );
    const marks = entries.map((entry) => entryMark(entry, entries.length === 1));
    return row(label, marks, !describe.concernsPatient(first) && "aside");
  }

  function notesRow(notes) {
    const marks = notes.map((note) => {
      const name = [t.note, describe.noteTitle(note), note.skipped && t.skipped].filter(Boolean).join(" · ");
      const attributes = { tabindex: -1, "aria-label": name, onclick: () => record.openNote(note) };
      const extent = extentOf({ earliest: note.day, latest: note.day });
      return { extent, element: markElement("button", ["tick", note.skipped && "skipped"], attributes) };
    });
    return row(h("div.label", h("span.name", t.notes), h("span.count", t.number(notes.length))), marks, "notes");
  }

  /** How likely the entry is to be looked for: the salient, the reviewed, and those that the summary lists. */
  function priority(entry, inSummary) {
    if (entry.review) return entry.salience + REVIEWED_BONUS;
    if (inSummary.has(entry.id) && !entry.planned) return entry.salience + SUMMARY_BONUS;
    return entry.salience;
  }

  /** The rows that a lane shows. Each is a list of the repeats of one thing. */
  function visibleRows(category, all, isFiltered) {
    const inSummary = new Set(Object.values(record.overview.summary).flatMap((ids) => ids.slice(0, INITIAL_ITEMS)));
    const highest = (repeats) => repeats.reduce((most, entry) => Math.max(most, priority(entry, inSummary)), 0);
    const priorities = new Map(all.map((repeats) => [repeats, highest(repeats)]));
    const ranked = all.toSorted((a, b) => priorities.get(b) - priorities.get(a) || b.length - a.length);
    const own = ranked.filter(
      (repeats) => describe.concernsPatient(repeats[0]) && !repeats.every(describe.isMinor),
    );
    // What is denied or someone else's is there only because it was asked for, so it has a share of its own.
    const others = ranked.filter(([first]) => !describe.concernsPatient(first));
    const share = INITIAL_ROWS[category];
    const initial = isFiltered ? ranked.slice(0, ROWS_PER_STEP) : [...own.slice(0, share), ...others.slice(0, share)];
    const kept = new Set(initial);
    for (const repeats of ranked.filter((one) => !kept.has(one)).slice(0, unfolded[category] ?? 0)) kept.add(repeats);
    return all.filter((repeats) => kept.has(repeats) || repeats.some((entry) => entry.id === record.chosen));
  }

  function lane(category, entries, isFiltered, redraw) {
    const all = [...groupBy(entries, describe.rowKey).values()];
    const shown = visibleRows(category, all, isFiltered);
    const start = (repeats) => repeats.reduce((first, entry) => Math.min(first, extentOf(entry).first), Infinity);
    const fold = (name, count) => {
      const onclick = () => {
        unfolded[category] = count;
        redraw();
        lanes.querySelector(`.${category} .lane-title button`)?.focus();
      };
      return h("button.plain", { onclick }, name);
    };
    const title = h(
      "div.lane-title",
      h("h3", h("i.swatch"), t.lanes[category]),
      shown.length < all.length && fold(t.more(all.length - shown.length), (unfolded[category] ?? 0) + ROWS_PER_STEP),
      unfolded[category] > 0 && fold(t.fewer, 0),
    );
    return h("div.lane", { class: category }, title, shown.sort((a, b) => start(a) - start(b)).map(entryRow));
  }

  function therapyLane() {
    const therapyRow = ({ name, category, id, marks }) => {
      const onclick = () => record.choose(id);
      const mark = ({ extent, caption, ongoing }) => {
        const classes = [extent.shape, extent.end > extent.last && "long", ongoing && "ongoing"];
        const attributes = { tabindex: -1, "aria-label": `${name}, ${caption}`, onclick };
        return { extent, caption, element: markElement("button", classes, attributes, caption) };
      };
      return row(h("div.label", { title: name, onclick }, h("span.name", name)), marks.map(mark), category);
    };
    const all = therapyRows(record.overview);
    return all.length > 0 && h("div.lane.therapy", h("div.lane-title", h("h3", t.tumour.lines)), all.map(therapyRow));
  }

  function draw(entries, isFiltered) {
    const { notes } = record.overview;
    const byCategory = groupBy(entries, (entry) => entry.category);
    const redraw = () => draw(entries, isFiltered);
    rows = [];
    fill(
      lanes,
      notesRow(notes),
      !isFiltered && therapyLane(),
      describe.CATEGORIES.filter((name) => byCategory.has(name)).map((name) =>
        lane(name, byCategory.get(name), isFiltered, redraw),
      ),
    );
    scale.fit(
      entries.map(extentOf),
      notes.map((note) => dayOf(note.day)),
    );
    const [since, until] = [record.view.since, record.view.until].map((day, end) => day && bounds(day)?.[end]);
    if (`${since} ${until}` !== filteredTo && (since || until)) scale.showBetween(since, until);
    filteredTo = `${since} ${until}`;
    place();
  }

  const control = (name, change, label) => {
    const onclick = () => {
      change();
      place();
    };
    return h("button", { "aria-label": label, title: label, onclick }, name);
  };
  // The last year is a filter too, so that the list and a download hold the same entries.
  const choosePeriod = (name) => {
    const since = name === "year" && record.overview.last_note && dateOf(dayOf(record.overview.last_note) - 365);
    setPeriod(since ? since.toISOString().slice(0, 10) : "");
    scale.show(name);
  };
  const controls = h(
    "div.switcher",
    { role: "group", "aria-label": t.zoom },
    Object.entries(t.periods).map(([name, words]) => control(words, () => choosePeriod(name))),
    control("−", () => scale.zoom(2), t.zoomOut),
    control("+", () => scale.zoom(0.5), t.zoomIn),
  );
  enablePanZoom(plot, { axis, tip, scale, place, rows: () => rows });
  new ResizeObserver(place).observe(axis);
  return {
    element: h("div.chart", plot, tip, h("div.chart-foot", legend(), h("p.quiet", t.panZoomHelp))),
    controls,
    draw,
    /** Whether the entry has a mark. */
    reveal(id) {
      const mark = rows.flat().find((one) => one.id === id);
      if (mark) scale.include(mark.extent);
      place();
      return Boolean(mark);
    },
  };
}
