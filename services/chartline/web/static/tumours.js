// A card for each tumour, and the rows that its lines of therapy have on the chart.

import { bounds, dayOf, formatDate } from "./dates.js";
import { labelOf, nameOf } from "./describe.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";

const RECEPTORS = ["er", "pr", "her2"];

const conceptName = (concept, names) => labelOf({ label: names[concept]?.en ?? concept, names: names[concept] });

function tumourName({ site, label, laterality }, names) {
  return nameOf({ label: site ? conceptName(site, names) : label, laterality });
}

const linesOf = (tumour, { therapy_lines }) => therapy_lines.filter((line) => line.tumour_id === tumour.id);

const regimenOf = ({ regimen }, names) =>
  regimen
    .split("+")
    .map((drug) => conceptName(drug, names))
    .join(" + ");

function periodOf({ start, end }) {
  if (start && end) return start === end ? formatDate(start) : `${formatDate(start)} – ${formatDate(end)}`;
  if (start) return t.from(formatDate(start));
  return end ? t.until(formatDate(end)) : t.undated;
}

const howGiven = ({ setting, cycles }) => [t.tumour.settings[setting], cycles && t.tumour.cycles(cycles)].filter(Boolean);

function stagingOf({ basis, t: primary, n, m, stage }) {
  const categories = [primary, n, m].filter(Boolean).join(" ");
  return [categories && `${basis ?? ""}${categories}`, stage && t.tumour.stage(stage)].filter(Boolean).join(", ");
}

function nodesOf({ nodes_positive, nodes_examined }) {
  if (nodes_positive === null && nodes_examined === null) return null;
  return `${nodes_positive ?? "?"}/${nodes_examined ?? "?"}`;
}

function factsOf(tumour, { names }) {
  const { histology, site, diagnosed, progressed, grade, size_mm, metastases } = tumour;
  const receptors = RECEPTORS.filter((one) => tumour[one]).map((one) => `${t.tumour[one]} ${t.results[tumour[one]]}`);
  const facts = {
    histology: histology && histology !== site && conceptName(histology, names),
    diagnosed: diagnosed ? formatDate(diagnosed) : t.undated,
    staging: stagingOf(tumour),
    grade,
    size: size_mm && `${t.exact(size_mm)} mm`,
    nodes: nodesOf(tumour),
    receptors: receptors.join(", "),
    metastases: metastases.map((concept) => conceptName(concept, names)).join(", "),
    progressed: progressed && formatDate(progressed),
  };
  const stated = Object.entries(facts).filter(([, value]) => value);
  return h(
    "dl",
    stated.map(([name, value]) => [h("dt", t.tumour[name]), h("dd", value)]),
  );
}

export function tumourCards(record) {
  const { tumours, names } = record.overview;
  const button = (row, name, when) =>
    h("button.line", { onclick: () => record.choose(row.entry_id) }, h("span.name", name), " ", h("span.when", when));
  const line = (row) => {
    const how = howGiven(row).join(", ");
    const name = [
      h("strong", `${row.line}. ${regimenOf(row, names)}`),
      how && ` ${how}`,
      row.reason && [" ", h("bdi.quiet", `(${row.reason})`)],
    ];
    return h("li", button(row, name, periodOf(row)));
  };
  const staging = (row) => button(row, stagingOf(row), row.date ? formatDate(row.date) : t.undated);

  return tumours.map((tumour) => {
    const [name, lines] = [tumourName(tumour, names), linesOf(tumour, record.overview)];
    return h(
      "section.card.problem.tumour",
      { "aria-label": t.labelled(t.tumour.title, name) },
      h("h2", h("i.swatch"), h("button.plain", { onclick: () => record.choose(tumour.entry_id) }, name)),
      factsOf(tumour, record.overview),
      tumour.stagings.length > 0 &&
        h("details", h("summary", t.tumour.stagings(tumour.stagings.length)), tumour.stagings.map(staging)),
      lines.length > 0 && [h("h3", t.tumour.lines), h("ul", lines.map(line))],
    );
  });
}

function extentAt(date) {
  const [first, last] = bounds(date);
  return { shape: first === last ? "day" : "range", first, last, end: last };
}

/** A line without a start had begun by its end, or by the first note that tells of it. */
function extentOfLine({ start, end, first_noted }, lastSeen) {
  const by = end ? Math.min(bounds(end)[1], dayOf(first_noted)) : dayOf(first_noted);
  const extent = start ? extentAt(start) : { shape: "by", first: by, last: by };
  return { ...extent, end: Math.max(extent.last, end ? bounds(end)[1] : lastSeen ? dayOf(lastSeen) : extent.last) };
}

/** For each tumour that has lines, a row for its diagnosis and progression, and then one for each line. */
export function therapyRows(overview) {
  const { tumours, names, entries } = overview;
  return tumours.flatMap((tumour) => {
    const lines = linesOf(tumour, overview);
    if (!lines.length) return [];
    const milestones = ["diagnosed", "progressed"]
      .filter((name) => tumour[name])
      .map((name) => ({ extent: extentAt(tumour[name]), caption: `${t.tumour[name]} ${formatDate(tumour[name])}` }));
    const rows = lines.map((line) => {
      const entry = entries.find(({ id }) => id === line.entry_id);
      const ongoing = !line.end && line === lines.at(-1) && Boolean(entry?.ongoing);
      const caption = [periodOf(line), ...howGiven(line)].join(" · ");
      const marks = [{ extent: extentOfLine(line, ongoing && entry.last_noted), caption, ongoing }];
      return { name: `${line.line}. ${regimenOf(line, names)}`, category: "treatment", id: line.entry_id, marks };
    });
    return [{ name: tumourName(tumour, names), category: "problem", id: tumour.entry_id, marks: milestones }, ...rows];
  });
}
