// The list of patients, and the search across them.

import { api } from "./api.js";
import { conceptInput } from "./concept-input.js";
import { dateInput } from "./date-input.js";
import { formatDate } from "./dates.js";
import { nameOf, qualifiersOf, tags, whenOf } from "./describe.js";
import { announce, debounced, field, fill, h, latestOnly, errorMessage } from "./dom.js";
import { linkTo, setRoute } from "./route.js";
import { t } from "./i18n.js";

const MOST_ENTRIES = 4;

const patientCell = (patient, ...more) =>
  h("th", { scope: "row" }, h("a", { href: linkTo({ patient }) }, patient), more);

function patientRow({ patient_id, aliases, note_count, first_note, last_note }) {
  return h(
    "tr",
    patientCell(patient_id, aliases.length > 0 && h("span.quiet", ` ${t.also(aliases.join(", "))}`)),
    h("td", t.number(note_count)),
    [first_note, last_note].map((day) => h("td", day && formatDate(day))),
  );
}

function matchRow({ patient_id, entries }) {
  const line = (entry) =>
    h(
      "div",
      h("a", { href: linkTo({ patient: patient_id, entry: entry.id }) }, nameOf(entry)),
      tags(qualifiersOf(entry)),
      h("span.quiet", ` ${whenOf(entry)}`),
    );
  const more = entries.length > MOST_ENTRIES && h("div.quiet", t.more(entries.length - MOST_ENTRIES));
  return h("tr", patientCell(patient_id), h("td", entries.slice(0, MOST_ENTRIES).map(line), more));
}

export function patientsPage(route) {
  const results = h("div.results");
  const latest = latestOnly();

  function list(search) {
    setRoute(search);
    const { q, concept, since, until } = search;
    const [ask, columns, row] = concept
      ? [(after) => api.search({ concept, since, until, after }), [t.patient, t.entries], matchRow]
      : [(after) => api.patients({ q, after }), [t.patient, t.notes, t.firstNote, t.lastNote], patientRow];
    const body = h("tbody");
    const table = h(
      "table",
      h(
        "thead",
        h(
          "tr",
          columns.map((name) => h("th", { scope: "col" }, name)),
        ),
      ),
      body,
    );
    const add = ({ items, next, total }, after) => {
      const rows = items.map(row);
      body.append(...rows);
      const count = t.patientCount(total ?? body.rows.length, total === null && next !== null);
      const nothing = h("p.empty", q || concept ? t.noMatch : t.noPatients);
      const more = next !== null && h("button.plain.more", { onclick: () => load(next) }, t.showMore);
      fill(results, body.rows.length ? [h("p.quiet", count), table, more] : nothing);
      announce(count);
      if (after) rows[0]?.querySelector("a").focus();
    };
    const fail = (error) =>
      fill(results, errorMessage(error.message.includes("/concepts") ? new Error(t.noSuchConcept) : error));
    const load = (after) => latest(ask(after), (page) => add(page, after), fail);
    load();
  }

  const byId = () => {
    // The pause after typing may outlast the page.
    if (!id.isConnected) return;
    concept.input.value = "";
    list({ q: id.value.trim() });
  };
  const id = h("input", { type: "search", value: route.q, autofocus: true, maxlength: 200, oninput: debounced(byId) });
  id.addEventListener("keydown", ({ key }) => {
    const open = ({ items }) => items.length === 1 && location.assign(linkTo({ patient: items[0].patient_id }));
    // The list itself reports a failure.
    if (key === "Enter") api.patients({ q: id.value.trim(), limit: 2 }).then(open, () => {});
  });
  const concept = conceptInput(route.name ?? route.concept, route.concept);
  const [since, until] = [route.since, route.until].map((value) => dateInput(value));
  concept.input.required = true;
  concept.input.placeholder = t.conceptExample;
  const byConcept = (event) => {
    event.preventDefault();
    id.value = "";
    const [from, to] = [since, until].map(([input]) => input.value.trim());
    list({ concept: concept.key(), name: concept.input.value.trim(), since: from, until: to });
  };

  list(route);
  const finders = h(
    "div.finders",
    h("div", { role: "search", "aria-label": t.patientId }, field(t.patientId, id)),
    h(
      "form",
      { role: "search", "aria-label": t.whoHas, onsubmit: byConcept },
      field(t.whoHas, concept.input),
      concept.suggestions,
      field(t.from, since[0]),
      field(t.to, until[0]),
      h("button", { type: "submit" }, t.search),
    ),
  );
  return { title: t.patients, element: h("div.column", h("h1", t.patients), h("section.card", finders, results)) };
}
