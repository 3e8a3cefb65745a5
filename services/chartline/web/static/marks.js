// Draws the marks of one row of the chart. A mark has an `extent`, an `element` and perhaps a `caption`.

import { h } from "./dom.js";

// In pixels: a day's dot, the tail of an open bound, a caption's letter, and how far a mark may run off the edge.
const [DOT, TAIL, LETTER, BLEED] = [10, 24, 6.2, 30];

export function markElement(tag, classes, attributes, caption) {
  return h(
    `${tag}.mark`,
    { ...attributes, class: classes },
    h("i.course"),
    h("i.onset"),
    caption && h("span.caption", caption),
  );
}

function pixels({ shape, first, last, end }, x) {
  let [left, middle] = [x(first), x(last + 1)];
  if (shape === "by") [left, middle] = [x(last + 0.5) - TAIL + DOT / 2, x(last + 0.5) + DOT / 2];
  else if (shape === "after") [left, middle] = [x(first + 0.5) - DOT / 2, x(first + 0.5) + TAIL - DOT / 2];
  else if (shape === "day" || middle - left < DOT)
    [left, middle] = [(left + middle - DOT) / 2, (left + middle + DOT) / 2];
  return { left, middle, right: end > last ? Math.max(middle, x(end + 1)) : middle };
}

/** Of the marks beyond each edge, the nearest stays there as an arrow, so that no row looks empty. */
export function placeMarks(marks, x, width) {
  const boxes = marks.map((mark) => ({ mark, ...pixels(mark.extent, x), beyond: null }));
  // Two things of one day stand side by side, so that each can be opened.
  boxes.forEach((box, index) => {
    const earlier = boxes[index - 1];
    const isSame = (name) => earlier.mark.extent[name] === box.mark.extent[name];
    if (!earlier || !["shape", "first", "last", "end"].every(isSame) || box.right - box.left > TAIL) return;
    const shift = earlier.right + 2 - box.left;
    for (const name of ["left", "middle", "right"]) box[name] += shift;
  });
  const [before, after] = [
    boxes.findLast((box) => box.right <= DOT / 2),
    boxes.find((box) => box.left >= width - DOT / 2),
  ];
  if (before) Object.assign(before, { left: 2, middle: 2 + DOT, right: 2 + DOT, beyond: "earlier" });
  if (after) Object.assign(after, { left: width - DOT - 2, middle: width - 2, right: width - 2, beyond: "later" });
  const seen = [];
  for (const box of boxes) {
    box.mark.element.hidden = box.right <= DOT / 2 || box.left >= width - DOT / 2;
    if (!box.mark.element.hidden) seen.push(box);
  }
  seen.sort((a, b) => a.left - b.left);

  let taken = 0;
  seen.forEach((box, index) => {
    const [left, middle, right] = [box.left, box.middle, box.right].map((at) =>
      Math.min(Math.max(at, -BLEED), width + BLEED),
    );
    const { element, caption } = box.mark;
    const needed = caption ? caption.length * LETTER + DOT : Infinity;
    const free = seen[index + 1]?.left ?? width;
    const room = {
      inside: taken > Math.max(middle, 0) ? 0 : Math.min(right, free) - Math.max(middle, 0),
      right: taken > right ? 0 : free - right,
      left: left - taken,
    };
    const side = Object.keys(room).find((name) => room[name] >= needed) ?? "none";
    element.style.cssText = `left:${left}px;width:${right - left}px;--onset:${middle - left}px;--seen:${Math.max(middle, 0) - left}px`;
    Object.assign(element.dataset, { caption: side, beyond: box.beyond ?? "" });
    taken = Math.max(taken, right + (side === "right" ? needed : 0));
  });
}
