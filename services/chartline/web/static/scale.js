// The stretch of time that the chart shows, in days since 1970, and the ticks of its axis.

import { bounds, dateOf, dayAt, dayOf, formatDay } from "./dates.js";

const SHORTEST = 7;
const YEAR = 365.25;
const TICK_PIXELS = 74;

function shapeOf(first, last) {
  if (first === null) return "by";
  if (last === null) return "after";
  return first === last ? "day" : "range";
}

/** The days that an entry covers. It began between `first` and `last`, and a course runs on to `end`. */
export function extentOf({ earliest, latest, end_date, ongoing, last_noted }) {
  const [first, last] = [earliest, latest].map((day) => (day ? dayOf(day) : null));
  const anchor = last ?? first ?? dayOf(last_noted);
  let until = anchor;
  if (end_date) until = bounds(end_date)[1];
  else if (ongoing) until = dayOf(last_noted);
  return { shape: shapeOf(first, last), first: first ?? anchor, last: anchor, end: Math.max(until, anchor) };
}

function padded(days) {
  const [first, last] = [days.reduce((a, b) => Math.min(a, b)), days.reduce((a, b) => Math.max(a, b)) + 1];
  const margin = Math.max((last - first) * 0.07, SHORTEST);
  return [first - margin, last + margin];
}

export class Scale {
  from = null;
  to = null;

  /** Sets the periods on offer. It opens on the time of the notes, so that old history does not squeeze them. */
  fit(extents, noteDays) {
    const days = extents.flatMap(({ first, end }) => [first, end]);
    const [start, last] = noteDays.length ? [noteDays[0], noteDays.at(-1)] : [days[0] ?? 0, days[0] ?? 0];
    const reach = Math.max((last - start) / 3, YEAR / 3);
    const near = days.filter((day) => start - reach <= day && day <= last + reach);
    this.periods = {
      year: padded([last - YEAR, last]),
      notes: padded([start, last, ...near]),
      all: padded([start, last, ...days]),
    };
    if (this.from === null) this.show("notes");
  }

  get span() {
    return this.to - this.from;
  }

  show(period) {
    [this.from, this.to] = this.periods[period];
  }

  /** Either day may be left out. */
  showBetween(first, last) {
    [this.from, this.to] = padded([first || this.periods.all[0], last || this.periods.notes[1]]);
  }

  /** The day at `at`, from 0 on the left to 1 on the right, stays where it is. */
  zoom(factor, at = 0.5) {
    const [first, last] = this.periods.all;
    const span = Math.min(Math.max(this.span * factor, SHORTEST), Math.max((last - first) * 1.5, this.span));
    this.#place(this.from + (this.span - span) * at, span);
  }

  pan(fraction) {
    this.#place(this.from + this.span * fraction, this.span);
  }

  include({ first, end }) {
    if (end + 1 <= this.from || first >= this.to) this.#place(first - this.span / 2, this.span);
  }

  #place(from, span) {
    const [first, last] = this.periods.all;
    this.from = Math.min(Math.max(from, first - span / 2), last - span / 2);
    this.to = this.from + span;
  }

  /** The axis's ticks for this width in pixels, each with a `day` and its `name`. */
  ticks(width) {
    const wanted = (this.span * TICK_PIXELS) / width;
    const days = [1, 2, 7, 14].find((step) => step >= wanted);
    const ticks = [];
    if (days) {
      // Day 4 was a Monday.
      for (let day = Math.ceil((this.from - 4) / days) * days + 4; day < this.to; day += days) {
        ticks.push({ day, name: formatDay(day, "dm") });
      }
      return ticks;
    }
    const steps = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000];
    const months = steps.find((step) => (step * YEAR) / 12 >= wanted) ?? 12000;
    const start = dateOf(this.from);
    let month = Math.ceil((start.getUTCFullYear() * 12 + start.getUTCMonth() + 1) / months) * months;
    for (let day; (day = dayAt(0, month)) < this.to; month += months) {
      ticks.push({ day, name: formatDay(day, months < 12 ? "my" : "y") });
    }
    return ticks;
  }
}
