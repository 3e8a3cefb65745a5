// The panel of one entry: what is known, where the notes disagree, the review, and the evidence.

import { api } from "./api.js";
import { formatDate } from "./dates.js";
import * as describe from "./describe.js";
import { fill, groupBy, h, errorMessage, withArrowKeys } from "./dom.js";
import { highlighted } from "./highlight.js";
import { reviewOf } from "./review.js";
import { language, t } from "./i18n.js";

function facts(entry) {
  const basis = entry.date ? t.bases[entry.date_basis] : t.bases.none;
  const concept = entry.concept && [
    entry.names[language] ?? entry.concept,
    ...entry.codes.map((c) => `${c.system} ${c.code}`),
  ];
  const lines = [
    [t.date, [describe.startOf(entry), entry.review !== "corrected" && h("small", basis)]],
    [t.end, entry.end_date && formatDate(entry.end_date)],
    [t.status, entry.ongoing && t.ongoingAt(formatDate(entry.last_noted))],
    [t.value, describe.valueOf(entry)],
    [t.concept, concept?.join(" · ")],
    [t.confidence, t.percent(entry.confidence)],
  ];
  return h(
    "dl",
    lines.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

function conflicts(record, entry) {
  const line = (conflict) => {
    const said = t.conflict[conflict.field === "end_date" ? "end" : conflict.reason] ?? t.conflict.outweighed;
    const open = h("button.plain", { onclick: () => record.openNote(conflict) }, t.openNote);
    return h("li", said(formatDate(conflict.value)), " ", open);
  };
  const attributes = { class: !describe.isDisputed(entry) && "settled", "aria-label": t.conflicts };
  return entry.conflicts.length > 0 && h("ul.notice.conflicts", attributes, entry.conflicts.map(line));
}

function quotation(item) {
  const mention = { ...item, wrap: (words) => h("mark", words) };
  const date = item.date_span && { ...item.date_span, wrap: (words) => h("span.dated", words) };
  return h(
    "blockquote",
    { lang: item.language },
    highlighted(item.sentence, [[mention], date ? [date] : []], item.sentence_begin),
  );
}

/** A sentence that was copied from note to note is quoted once. */
function evidenceList(record, items, onReject) {
  const source = (item) =>
    h(
      "div.source",
      h("button.plain", { title: t.openNote, onclick: () => record.openNote(item) }, describe.noteTitle(item)),
      onReject && h("button.plain.minor", { onclick: () => onReject(item) }, t.rejectMention),
    );
  const copies = groupBy(items, (item) => `${item.begin - item.sentence_begin} ${item.sentence}`);
  const quoted = ([first, ...rest]) =>
    h(
      "li",
      source(first),
      quotation(first),
      rest.length > 0 && h("details", h("summary", t.sameWords(rest.length)), rest.map(source)),
    );
  return h("ol.evidence", [...copies.values()].map(quoted));
}

function evidence(record, entry, firstPage, onReject) {
  const element = h("section", { "aria-label": t.evidence });
  const items = [];
  function add(page) {
    items.push(...page.items);
    const onclick = async ({ currentTarget }) => {
      currentTarget.disabled = true;
      try {
        const known = element.querySelectorAll("li").length;
        add((await api.entry(record.patient, entry.id, page.next)).evidence);
        [...element.querySelectorAll("li")]
          .slice(0, known + 1)
          .at(-1)
          .querySelector("button")
          .focus();
      } catch (error) {
        currentTarget.replaceWith(errorMessage(error));
      }
    };
    fill(
      element,
      h("h3", t.evidence, " ", h("span.count", t.mentionsIn(page.total, entry.note_count))),
      evidenceList(record, items, page.total > 1 && entry.review !== "rejected" && onReject),
      page.next && h("button.plain.more", { onclick }, t.more(page.total - Number(page.next))),
    );
  }
  add(firstPage);
  return element;
}

function repeats(record, entry) {
  const thing = describe.rowKey(entry);
  const all = record.overview.entries.filter(
    (other) => other.category === entry.category && describe.rowKey(other) === thing,
  );
  const line = (other) => {
    const attributes = { "aria-current": other.id === entry.id || null, onclick: () => record.choose(other.id) };
    return h(
      "li",
      h(
        "button.line",
        attributes,
        h("span.name", describe.whenOf(other)),
        " ",
        h("span.when", describe.valueOf(other)),
      ),
    );
  };
  return (
    all.length > 1 &&
    h("details.repeats", h("summary", t.repeats(all.length)), withArrowKeys(h("ul", all.map(line)), ".line"))
  );
}

export function entryPanel(record, id) {
  const known = record.overview.entries.find((entry) => entry.id === id);
  const body = h("div.stack", { "aria-busy": true }, h("p.waiting", t.loading));
  const show = ({ entry, evidence: page, decisions }) => {
    const review = reviewOf(record, entry, decisions);
    return [
      facts(entry),
      conflicts(record, entry),
      review.element,
      repeats(record, entry),
      evidence(record, entry, page, review.rejectMention),
    ];
  };
  api
    .entry(record.patient, id)
    .then(show, (error) => errorMessage(error.status === 404 ? new Error(t.entryGone) : error))
    .then((parts) => fill(body, parts).removeAttribute("aria-busy"));
  const title = h(
    "div",
    { class: known?.category },
    known && h("p.kind", h("i.swatch"), t.categories[known.category], describe.tags(describe.flagsOf(known))),
    h("h2", { tabindex: -1 }, known ? describe.nameOf(known) : t.entry),
  );
  const close = h("button.close", { "aria-label": t.close, title: t.close, onclick: record.close }, "×");
  return [h("div.panel-title", title, close), body];
}
