import { api } from "./api.js";
import { debounced, fill, h, latestOnly } from "./dom.js";
import { language } from "./i18n.js";

let made = 0;

/** An input that suggests the vocabulary's concepts by name. `key()` is the chosen one's, or else what was typed. */
export function conceptInput(value = "", key = value) {
  const keys = new Map([[value, key]]);
  const suggestions = h("datalist", { id: `concepts-${++made}` });
  const latest = latestOnly();
  const list = ({ items }) => {
    const named = items.map((concept) => [concept.names[language] ?? concept.key, concept.key]);
    named.forEach((pair) => keys.set(...pair));
    // A browser hides an option that lacks the typed letters, as "myocardial infarction" lacks "IDM".
    const label = (name) => (name.toLowerCase().includes(input.value.toLowerCase()) ? null : input.value);
    fill(
      suggestions,
      named.map(([name]) => h("option", { value: name, label: label(name) })),
    );
  };
  const suggest = () => input.value.trim() && latest(api.concepts(input.value), list, () => fill(suggestions));
  const input = h("input", {
    value,
    list: suggestions.id,
    autocomplete: "off",
    maxlength: 200,
    oninput: debounced(suggest),
  });
  return { input, suggestions, key: () => keys.get(input.value.trim()) ?? input.value.trim() };
}
