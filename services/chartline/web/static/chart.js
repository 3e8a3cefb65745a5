// The timeline as a chart: a lane for each category, and in it a row for each thing with all its repeats.

import { dayOf, spell } from "./dates.js";
import * as describe from "./describe.js";
import { fill, grouped, h } from "./dom.js";
import { markElement, placeMarks } from "./marks.js";
import { Scale, extentOf } from "./scale.js";
import { steer } from "./steering.js";
import { AT_FIRST } from "./summary.js";
import { t } from "./words.js";

const ROWS_AT_FIRST = { problem: 10, treatment: 10, test: 10, occurrence: 4 };
const ROWS_MORE = 25;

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

export function chartView(record) {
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
    period.textContent = [scale.from, scale.to].map((day) => spell(day, scale.span < 120 ? "dmy" : "my")).join(" – ");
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
      "aria-label": describe.sentenceOf(entry),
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

  function thingRow(entries) {
    const [first, name] = [entries[0], describe.nameOf(entries[0])];
    const latest = entries.findLast((entry) => entry.date) ?? entries.at(-1);
    // The marks are the buttons. This is a wider target for the mouse.
    const label = h(
      "div.label",
      { title: name, onclick: () => record.choose(latest.id) },
      // A long name is cut short, and its side never is.
      h("span.name", describe.labelOf(first)),
      describe.sideOf(first),
      describe.tags(describe.standingOf(first)),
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

  function lane(category, entries, isSought, redraw) {
    // What the summary shows, or a user has reviewed, is the likeliest to be looked for.
    const listed = new Set(Object.values(record.overview.summary).flatMap((ids) => ids.slice(0, AT_FIRST)));
    const worth = (entry) => entry.salience + (entry.review ? 1 : listed.has(entry.id) && !entry.planned ? 0.3 : 0);
    const weight = (thing) => thing.reduce((most, entry) => Math.max(most, worth(entry)), 0);
    const things = [...grouped(entries, describe.thingOf).values()];
    const weights = new Map(things.map((thing) => [thing, weight(thing)]));
    const ranked = things.toSorted((a, b) => weights.get(b) - weights.get(a) || b.length - a.length);
    // What is denied or someone else's is there only because it was asked for, so it has a share of its own.
    const [own, aside] = [true, false].map((side) =>
      ranked.filter(([first]) => describe.concernsPatient(first) === side),
    );
    const opening = own.filter((thing) => weights.get(thing) >= describe.MINOR).slice(0, ROWS_AT_FIRST[category]);
    const kept = new Set(
      isSought ? ranked.slice(0, ROWS_MORE) : [...opening, ...aside.slice(0, ROWS_AT_FIRST[category])],
    );
    for (const thing of ranked.filter((one) => !kept.has(one)).slice(0, unfolded[category] ?? 0)) kept.add(thing);
    const shown = things.filter((thing) => kept.has(thing) || thing.some((entry) => entry.id === record.chosen));
    const start = (thing) => thing.reduce((first, entry) => Math.min(first, extentOf(entry).first), Infinity);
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
      shown.length < things.length && fold(t.more(things.length - shown.length), (unfolded[category] ?? 0) + ROWS_MORE),
      unfolded[category] > 0 && fold(t.fewer, 0),
    );
    return h("div.lane", { class: category }, title, shown.sort((a, b) => start(a) - start(b)).map(thingRow));
  }

  function draw(entries, isSought) {
    const { notes } = record.overview;
    const byCategory = grouped(entries, (entry) => entry.category);
    const redraw = () => draw(entries, isSought);
    rows = [];
    fill(
      lanes,
      notesRow(notes),
      describe.CATEGORIES.filter((name) => byCategory.has(name)).map((name) =>
        lane(name, byCategory.get(name), isSought, redraw),
      ),
    );
    scale.fit(
      entries.map(extentOf),
      notes.map((note) => dayOf(note.day)),
    );
    place();
  }

  const control = (name, change, label) => {
    const onclick = () => {
      change();
      place();
    };
    return h("button", { "aria-label": label, title: label, onclick }, name);
  };
  const controls = h(
    "div.switcher",
    { role: "group", "aria-label": t.zoom },
    Object.entries(t.periods).map(([name, words]) => control(words, () => scale.show(name))),
    control("−", () => scale.zoom(2), t.zoomOut),
    control("+", () => scale.zoom(0.5), t.zoomIn),
  );
  steer(plot, { axis, tip, scale, place, rows: () => rows });
  new ResizeObserver(place).observe(axis);
  return {
    element: h("div.chart", plot, tip, h("div.chart-foot", legend(), h("p.quiet", t.steeringHelp))),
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
