// One patient: the summary and the timeline, with a panel for the chosen entry and a window for a note.

import { api } from "./api.js";
import { formatDate } from "./dates.js";
import { announce, fill, h, errorMessage } from "./dom.js";
import { entryPanel } from "./entry.js";
import { imagingCard } from "./breast-imaging.js";
import { medicationsCard } from "./medications.js";
import { noteDialog } from "./note-dialog.js";
import { notesPanel } from "./notes-panel.js";
import { resultsCard } from "./results.js";
import { setRoute } from "./route.js";
import { summaryCards } from "./summary.js";
import { timelineCard } from "./timeline.js";
import { tumourCards } from "./tumours.js";
import { t } from "./i18n.js";

const ENDINGS = { html: "html", csv: "csv", json: "json", fhir: "fhir.json" };

function downloads(patient, failure) {
  const save = async (format) => {
    try {
      const href = URL.createObjectURL(await api.download(patient, format));
      h("a", { href, download: `timeline-${patient}.${ENDINGS[format]}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      fill(failure);
    } catch (error) {
      fill(failure, errorMessage(error));
    }
  };
  const button = (format) => h("button.plain", { onclick: () => save(format) }, format.toUpperCase());
  return h("div.downloads", { role: "group", "aria-label": t.download }, t.download, Object.keys(ENDINGS).map(button));
}

function heading({ patient_id, aliases, note_count, skipped_notes, last_note }) {
  const failure = h("div");
  const facts = h(
    "ul.facts",
    aliases.length > 0 && h("li", t.also(aliases.join(", "))),
    last_note && h("li", `${t.lastNote} `, h("strong", formatDate(last_note))),
    h("li", t.noteCount(note_count)),
    h("li", skipped_notes ? h("span.tag.conflict", t.skippedCount(skipped_notes)) : t.skippedCount(0)),
  );
  return [
    h(
      "div.heading",
      h("h1", h("span.quiet", `${t.patient} `), h("bdi", patient_id)),
      facts,
      !api.copy && downloads(patient_id, failure),
    ),
    failure,
    api.copy?.filtered && h("p.notice", t.filteredCopy),
  ];
}

export async function patientPage(patient, user) {
  const [head, summary, imaging] = [h("div"), h("div"), h("div")];
  const tables = h("div.tables");
  const panel = h("aside.panel.card", { "aria-label": t.details });
  let opener = null;
  let note = null;

  // The state and the actions that the parts of the page share.
  const record = {
    patient,
    user,
    overview: await api.overview(patient),
    chosen: undefined,
    choose(id) {
      if (!panel.contains(document.activeElement)) opener = document.activeElement;
      setRoute({ patient, entry: id });
      showEntry(id, true);
    },
    close() {
      const id = record.chosen;
      setRoute({ patient });
      showEntry(null);
      const fallback = element.querySelector(`[data-entry="${CSS.escape(id)}"]:not([hidden])`);
      (opener?.isConnected && opener !== document.body ? opener : fallback)?.focus();
    },
    /** `place` names a note, and perhaps a span. With `frame`, which is a side, the span is a trigger. */
    openNote({ patient_id, source, note_id, begin, end }, frame) {
      const route = { patient, entry: record.chosen, note: note_id, of: patient_id, source, begin, end, frame };
      setRoute(route, true);
      showNote(route);
    },
    /** Reloads after a decision. The entry may have been merged or split, so `mention` is used to find it again. */
    async reload(news, mention) {
      record.overview = await api.overview(patient);
      let id = record.chosen;
      if (mention && !record.overview.entries.some((entry) => entry.id === id)) {
        const { entries } = await api.note(mention);
        id = entries.find(({ begin, end }) => begin < mention.end && mention.begin < end)?.entry_id ?? null;
      }
      if (!element.isConnected) return;
      draw();
      if (id || record.chosen) record.choose(id);
      announce(news);
    },
  };
  const timeline = timelineCard(record);
  const index = notesPanel(record);

  function draw() {
    fill(head, heading(record.overview));
    fill(summary, !api.copy?.filtered && summaryCards(record));
    fill(imaging, imagingCard(record));
    timeline.draw();
    fill(tables, tumourCards(record), medicationsCard(record), resultsCard(record));
  }

  function showEntry(id, focus = false) {
    record.chosen = id;
    timeline.reveal(id);
    for (const item of element.querySelectorAll("[aria-current=true]")) item.removeAttribute("aria-current");
    for (const item of id ? element.querySelectorAll(`[data-entry="${CSS.escape(id)}"]`) : []) {
      item.setAttribute("aria-current", true);
    }
    fill(panel, id ? entryPanel(record, id) : index()).classList.toggle("open", Boolean(id));
    panel.scrollTop = 0;
    if (focus) panel.querySelector("h2")?.focus({ preventScroll: true });
  }

  function showNote(route) {
    note?.close();
    note = null;
    if (!route.note) return;
    const place = { patient_id: route.of ?? patient, source: route.source ?? "", note_id: route.note };
    const span = route.end && { begin: Number(route.begin), end: Number(route.end) };
    const onClose = () => (history.state?.step ? history.back() : setRoute({ patient, entry: record.chosen }));
    note = noteDialog(place, { span, frameSide: route.frame, onClose, record });
  }

  const onkeydown = (event) => event.key === "Escape" && record.chosen && !event.defaultPrevented && record.close();
  const element = h("div.patient", { onkeydown }, head, h("div.record", summary, imaging, timeline.element, tables), panel);
  draw();
  return {
    title: record.overview.patient_id,
    element,
    follow(route) {
      if ((route.entry ?? null) !== record.chosen) showEntry(route.entry ?? null);
      showNote(route);
    },
    leave: () => note?.close(),
  };
}
