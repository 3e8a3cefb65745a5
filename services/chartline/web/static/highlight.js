// Text with spans marked in it. The server's offsets count code points, where a string's own count UTF-16 units.

/**
 * `layers` are lists of spans, the outermost first, each span with `begin`, `end` and `wrap(children)`.
 * A span is split only where it crosses one of an outer layer. `offset` is where `text` begins in its note.
 */
export function highlighted(text, layers, offset = 0) {
  const characters = Array.from(text);
  const sorted = layers.map((spans) => spans.toSorted((a, b) => a.begin - b.begin || b.end - a.end));

  function nodes(begin, end, depth) {
    if (begin >= end) return [];
    if (depth === sorted.length) return [characters.slice(begin - offset, end - offset).join("")];
    const parts = [];
    let at = begin;
    for (const span of sorted[depth]) {
      if (span.begin >= end) break;
      const [from, to] = [Math.max(span.begin, at), Math.min(span.end, end)];
      if (from >= to) continue;
      parts.push(nodes(at, from, depth + 1), span.wrap(nodes(from, to, depth + 1)));
      at = to;
    }
    return [parts, nodes(at, end, depth + 1)];
  }
  return nodes(offset, offset + characters.length, 0);
}
