import { bounds, formatDate } from "./dates.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";

/** An input for a year, month, week or day, and an echo that spells out what it holds. */
export function dateInput(value = "") {
  const echo = h("small", { "aria-hidden": true });
  const check = () => {
    const typed = input.value.trim();
    input.setCustomValidity(!typed || bounds(typed) ? "" : t.dateHelp);
    echo.textContent = bounds(typed) ? formatDate(typed) : t.dateExamples;
  };
  const input = h("input", { value, autocomplete: "off", placeholder: t.datePattern, oninput: check });
  check();
  return [input, echo];
}
