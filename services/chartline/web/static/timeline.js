// The timeline's card: its filters, and the chart or the list.

import { chartView } from "./chart.js";
import { MINOR, concernsPatient, flagsOf, nameOf, tags, valueOf, whenOf, searchText } from "./describe.js";
import { announce, debounced, fill, h, switcher, withArrowKeys } from "./dom.js";
import { folded, t } from "./i18n.js";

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
      (e) => withMinor || isFiltered || e.salience >= MINOR || e.review || e.id === record.chosen,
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
  const views = { chart: chartView(record), list: listView(record) };
  const [body, controls] = [h("div"), h("div")];
  let view = views.chart;

  function draw() {
    const words = folded(filterInput.value).split(/\s+/).filter(Boolean);
    const fits = (entry) => words.every((word) => searchText(entry).includes(word));
    const wanted = (entry) =>
      entry.id === record.chosen || ((showAll.checked || concernsPatient(entry)) && fits(entry));
    const entries = record.overview.entries.filter(wanted);
    fill(controls, view.controls);
    const whyEmpty = words.length ? t.noMatch : t.noEntries;
    fill(body, entries.length ? view.element : h("p.empty", whyEmpty));
    view.draw(entries, words.length > 0);
    return entries.length;
  }

  const filter = () => announce(t.entryCount(draw()));
  const filterInput = h("input", {
    type: "search",
    "aria-label": t.filter,
    placeholder: t.filter,
    oninput: debounced(filter, 120),
  });
  const showAll = h("input", { type: "checkbox", onchange: filter });
  const tools = h(
    "div.tools",
    h("h2", t.timeline),
    switcher(
      t.view,
      [
        ["chart", t.chart],
        ["list", t.list],
      ],
      "chart",
      (name) => {
        view = views[name];
        draw();
      },
    ),
    filterInput,
    h("label.check", { title: t.everythingHelp }, showAll, t.everything),
    h("span.spring"),
    controls,
  );
  return {
    element: h("section.card.timeline", { "aria-label": t.timeline }, tools, body),
    draw,
    reveal(id) {
      if (!id || view.reveal(id)) return;
      draw();
      view.reveal(id);
    },
  };
}
