// The rules that spoke on an event of a pasted note.

import { h } from "./dom.js";
import { t } from "./i18n.js";

// A rule with this weight sets its value outright.
const LAST_WORD = 100;

function verdict({ weight, attribute, value }) {
  const said = t.labelled(attribute, value ?? t.rules.noValue);
  if (weight >= LAST_WORD) return t.rules.sets(said);
  return (weight > 0 ? t.rules.for : t.rules.against)(said, t.number(Math.abs(weight)));
}

export function rulesOn(event, note) {
  if (!event.rules.length) return h("p.quiet", t.rules.none);
  const texts = new Map([...note.events, ...note.times, ...note.people].map(({ id, text }) => [id, text]));
  const item = (rule) => {
    const others = rule.mentions.map((id) => texts.get(id)).join(", ");
    return h("li", h("code", rule.name), " ", verdict(rule), others && h("span.quiet", ` (${others})`));
  };
  // Most rules only count against a value that the event does not have, so those come last.
  const ordered = [...event.rules].sort((one, other) => other.weight - one.weight);
  return h(
    "section.rules",
    { "aria-label": t.rules.title, tabindex: 0 },
    h("b", t.rules.title),
    h("ul", ordered.map(item)),
  );
}
