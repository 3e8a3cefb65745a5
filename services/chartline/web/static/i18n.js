// The viewer's language. `t` is a live binding: it changes for every module at once.

import { savedLanguage } from "./settings.js";
import { en } from "./i18n-en.js";
import { fr } from "./i18n-fr.js";

const WORDS = { en, fr };

export let language, t;

function setLanguage(tag) {
  [language, t] = [tag, WORDS[tag]];
  document.documentElement.lang = tag;
}

export function chooseLanguage(tag) {
  savedLanguage.set(tag);
  setLanguage(tag);
}

/** For comparing words whatever their case and accents. */
export function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

const wanted = [savedLanguage.get(), ...navigator.languages].map((tag) => tag.slice(0, 2));
setLanguage(wanted.find((tag) => tag in WORDS) ?? "en");
