import { conceptInput } from "./concept-input.js";
import { dateInput } from "./date-input.js";
import { hasOnset } from "./describe.js";
import { select, field, fill, h, errorMessage } from "./dom.js";
import { language, t } from "./i18n.js";

/** Calls `onSave` with the `changes`, which are only the fields that the user altered, and the `reason`. */
export function correctionForm(entry, onSave, onCancel) {
  // A date that is only a bound is not offered as if it were the day.
  const known = { ...entry, date: hasOnset(entry) ? entry.date : null };
  const before = (name) => String(known[name] ?? "");
  const readers = {};
  const control = (name, input, more, read = () => input.value.trim()) => {
    readers[name] = read;
    return field(t.fields[name], input, more);
  };
  const concept = conceptInput(entry.names[language] ?? before("concept"), before("concept"));
  const dates = ["date", "end_date"].map((name) => control(name, ...dateInput(before(name))));
  const others = [
    control("label", h("input", { value: before("label"), maxlength: 200 })),
    control("concept", concept.input, concept.suggestions, concept.key),
    ["value", "unit"].map((name) => control(name, h("input", { value: before(name), maxlength: 200 }))),
    Object.entries(t.choices).map(([name, options]) => control(name, select(Object.entries(options), before(name)))),
  ];
  // An input drops line breaks, so each field is compared with what it first held.
  const first = Object.fromEntries(Object.entries(readers).map(([name, read]) => [name, read()]));
  const [reason, failure] = [h("input", { maxlength: 2000 }), h("div")];

  const onsubmit = (event) => {
    event.preventDefault();
    const altered = Object.entries(readers).filter(([name, read]) => read() !== first[name]);
    const changes = Object.fromEntries(altered.map(([name, read]) => [name, read() || null]));
    fill(failure, !altered.length && errorMessage(new Error(t.nothingChanged)));
    if (altered.length) onSave({ changes, reason: reason.value.trim() });
  };
  const onkeydown = (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    onCancel();
  };
  return h(
    "form.stack",
    { "aria-label": t.correction, onsubmit, onkeydown },
    h("div.pairs", dates),
    h("details", h("summary", t.otherFields), h("div.pairs", others)),
    field(t.reason, reason),
    failure,
    h("div.buttons", h("button.primary", { type: "submit" }, t.save), h("button", { onclick: onCancel }, t.cancel)),
  );
}
