// What was found in a note, as lists. Each finding has its `words`, and the `spans` that it lights up in the text.

import { inWords } from "./dates.js";
import { standingOf, tags, valueOf } from "./describe.js";
import { h } from "./dom.js";
import { placeOf } from "./imaging.js";
import { t } from "./words.js";

const line = (name, aside) => [h("span.name", name), " ", h("span.when", aside)];

function event(one, byId) {
  const planned = one.doc_time_rel === "after" && one.polarity === "pos" && ["actual", "hedged"].includes(one.modality);
  const name = [
    h("i.swatch", { class: one.category, role: "img", "aria-label": t.categories[one.category] }),
    one.text,
    one.value && h("span.quiet", ` ${valueOf(one)}`),
    tags(standingOf({ ...one, planned })),
  ];
  const date = one.date && (one.date_basis === "end" ? t.endedIn(inWords(one.date)) : inWords(one.date));
  return { words: line(name, date ?? t.relations[one.doc_time_rel]), spans: [one], dated: byId.get(one.date_source) };
}

function frame(one) {
  const { score, density, procedure, size_mm, temporality, laterality, quadrant, clock, distance_mm, organ, ...rest } =
    one.fields;
  const details = [
    score ?? (density && "ABCD"[density - 1]),
    t.procedures[procedure] ?? procedure,
    size_mm && `${t.number(size_mm)} mm`,
    placeOf({ laterality, quadrant, clock, distance_mm, organ }),
    temporality !== "overlap" && t.temporalities[temporality],
    // A schema of the user's own has other fields.
    ...Object.entries(rest).map(([name, value]) => t.labelled(name, value)),
  ].filter((part) => part || part === 0);
  const name = [one.mentions[0].text, h("small", details.join(", "))];
  return { words: line(name, t.frameTypes[one.type] ?? one.type), spans: one.mentions.slice(0, 1), frame: one };
}

export function findingsOf(note) {
  const byId = new Map([...note.events, ...note.times, ...note.people].map((mention) => [mention.id, mention]));
  const link = ({ type, source, target }) => {
    const [from, to] = [byId.get(source), byId.get(target)];
    return { words: line([from.text, h("span.quiet", ` ${t.links[type] ?? type} `), to.text]), spans: [from, to] };
  };
  const chain = (ids) => {
    const spans = ids.map((id) => byId.get(id));
    return { words: line([...new Set(spans.map((span) => span.text))].join(" = "), `×${spans.length}`), spans };
  };
  const time = (one) => {
    const name = [one.text, h("span.quiet", ` ${t.timeClasses[one.class] ?? one.class}`)];
    return { words: line(name, one.value ? inWords(one.value) : t.unknown), spans: [one] };
  };
  return {
    events: note.events.map((one) => event(one, byId)),
    times: note.times.map(time),
    links: note.relations.map(link),
    chains: note.chains.map(chain),
    ...(note.frames.length > 0 && { frames: note.frames.map(frame) }),
  };
}
