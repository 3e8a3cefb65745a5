// The timeline's card: its filters, and the chart or the list.

import { chartView } from "./chart.js";
import { flagsOf, isMinor, nameOf, tags, valueOf, whenOf } from "./describe.js";
import { announce, fill, h, switcher, withArrowKeys } from "./dom.js";
import { filterControls, narrows, passing } from "./filter.js";
import { t } from "./i18n.js";

const ROWS_AT_ONCE = 200;

function listView(record) {
  const element = h("div.list");
  let [count, withMinor] = [ROWS_AT_ONCE, false];
  const row = (entry) => {
    const attributes = { "data-entry": entry.id, "aria-current": entry.id === record.chosen || null };
    return h(
      "tr",
      { class: entry.category },
      h("td.when", whenOf(entry)),
      h(
        "td",
        h(
          "button.line",
          { ...attributes, onclick: () => record.choose(entry.id) },
          h("span.name", nameOf(entry), tags(flagsOf(entry))),
        ),
      ),
      h("td", valueOf(entry)),
      h("td.quiet", h("i.swatch"), t.categories[entry.category]),
      h("td.quiet", entry.note_count),
    );
  };
  function draw(entries, isFiltered) {
    const kept = entries.filter(
      (e) => withMinor || isFiltered || !isMinor(e) || e.id === record.chosen,
    );
    const button = (name, change, focusAt) => {
      const onclick = () => {
        change();
        draw(entries, isFiltered);
        element.querySelectorAll(".line")[focusAt].focus();
      };
      return h("button.plain.more", { onclick }, name);
    };
    const columns = [t.date, t.entry, t.value, t.category, t.notes].map((name) => h("th", { scope: "col" }, name));
    fill(
      element,
      withArrowKeys(h("table", h("thead", h("tr", columns)), h("tbody", kept.slice(0, count).map(row))), ".line"),
      kept.length > count && button(t.more(kept.length - count), () => (count += ROWS_AT_ONCE), count),
      kept.length < entries.length && button(t.showMinor(entries.length - kept.length), () => (withMinor = true), 0),
    );
  }
  return { element, draw, reveal: () => true };
}

export function timelineCard(record) {
  const filters = filterControls(record.view, change);
  const views = { chart: chartView(record, filters.setPeriod), list: listView(record) };
  const [body, controls, count] = [h("div"), h("div"), h("span.quiet.shown")];
  const current = () => (record.view.view === "list" ? "list" : "chart");

  function draw() {
    const [view, isFiltered] = [views[current()], narrows(record.view)];
    const passed = new Set(passing(record.overview, record.view));
    // An entry that has just been rejected keeps its mark while its panel is open.
    const entries = record.overview.entries.filter((e) => passed.has(e) || (!isFiltered && e.id === record.chosen));
    count.textContent = t.entryCount(passed.size);
    fill(controls, view.controls);
    fill(body, entries.length ? view.element : h("p.empty", isFiltered ? t.noMatch : t.noEntries));
    view.draw(entries, isFiltered);
  }

  function change() {
    record.remember();
    draw();
    announce(count.textContent);
  }

  const choices = Object.keys(views).map((name) => [name, t[name]]);
  const onView = (name) => {
    record.view.view = name === "list" && name;
    change();
  };
  const tools = h(
    "div.tools",
    h("h2", t.timeline),
    switcher(t.view, choices, current(), onView),
    count,
    h("span.spring"),
    controls,
  );
  return {
    element: h("section.card.timeline", { "aria-label": t.timeline }, tools, filters.element, body),
    draw,
    reveal(id) {
      const view = views[current()];
      if (!id || view.reveal(id)) return;
      draw();
      view.reveal(id);
    },
  };
}
