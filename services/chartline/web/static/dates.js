// Calendar values of mixed precision, as days since 1970 and as words. No time zone plays a part.

import { t } from "./i18n.js";

const DAY = 86_400_000;
const VALUE = /^(\d{4})(?:-W(\d\d)|-(\d\d)(?:-(\d\d))?)?$/;
const formats = new Map();

export const dateOf = (day) => new Date(day * DAY);
export const dayAt = (year, month = 0, date = 1) => new Date(0).setUTCFullYear(year, month, date) / DAY;
export const dayOf = (iso) => Date.parse(iso) / DAY;

/** The first and last day of a year, month, week or day, or null if it is none of those. */
export function bounds(value) {
  const [, year, week, month, date] = (VALUE.exec(value) ?? []).map((part) => part && Number(part));
  if (!year) return null;
  if (week !== undefined) {
    const monday = dayAt(year, 0, 4) - ((dateOf(dayAt(year, 0, 4)).getUTCDay() + 6) % 7) + 7 * (week - 1);
    return dateOf(monday + 3).getUTCFullYear() === year ? [monday, monday + 6] : null;
  }
  if (month === undefined) return [dayAt(year), dayAt(year + 1) - 1];
  const first = dayAt(year, month - 1, date ?? 1);
  if (dateOf(first).getUTCMonth() !== month - 1) return null;
  return [first, date ? first : dayAt(year, month) - 1];
}

/** The month is always a word, since 03/04 means two things. `parts` has any of `d`, `m` and `y`. */
export function formatDay(day, parts = "dmy") {
  const key = t.locale + parts;
  if (!formats.has(key)) {
    const style = (part, value) => (parts.includes(part) ? value : undefined);
    const options = { day: style("d", "numeric"), month: style("m", "short"), year: style("y", "numeric") };
    formats.set(key, new Intl.DateTimeFormat(t.locale, { ...options, timeZone: "UTC" }));
  }
  return formats.get(key).format(dateOf(day));
}

/** No more precise than the value. What is no calendar value, such as a duration, comes back as it is. */
export function formatDate(value) {
  const days = bounds(value);
  if (!days) return value;
  if (value.includes("W")) return t.weekOf(formatDay(days[0]));
  return formatDay(days[0], { 4: "y", 7: "my", 10: "dmy" }[value.length]);
}

const DURATION = /^(R\d*)?P(T?)([\d.]+)([YMWDHS])$/;
const DURATION_UNITS = { Y: "year", M: "month", W: "week", D: "day", TH: "hour", TM: "minute", TS: "second" };

/** A TIMEX3 value: a date, or a duration such as P3D. */
export function formatTime(value) {
  const [, repeats, clock, amount, letter] = DURATION.exec(value) ?? [];
  const unit = DURATION_UNITS[clock + letter];
  if (!unit) return formatDate(value);
  const words = Number(amount).toLocaleString(t.locale, { style: "unit", unit, unitDisplay: "long" });
  return repeats ? `${repeats.slice(1) || 1} / ${words}` : words;
}

/** A value's month, or its year if it has none, in few letters. */
export function formatMonth(value) {
  const [year, month] = value.split("-");
  return /^\d/.test(month ?? "") ? t.month(formatDate(`${year}-${month}`), `${month}/${year}`) : year;
}

/** In the reader's own time zone. */
export function formatTimestamp(stamp) {
  return new Date(stamp).toLocaleString(t.locale, { dateStyle: "medium", timeStyle: "short" });
}

export function today() {
  const now = new Date();
  return dateOf(dayAt(now.getFullYear(), now.getMonth(), now.getDate()))
    .toISOString()
    .slice(0, 10);
}
