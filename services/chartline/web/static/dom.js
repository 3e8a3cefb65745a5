// Builds the page. Every string becomes a text node or an attribute's value, and is never parsed as HTML.

const SVG_TAGS = new Set(["svg", "polyline", "circle", "polygon", "title"]);

/** `h("p.hint", {onclick}, "text", child)`. The attributes may be left out, and so may any child. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const { class: more = [], ...attributes } = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...[classes, more].flat().filter(Boolean));
  if (tag === "button") element.type = "button";
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === null || value === undefined) continue;
    else if (name.startsWith("aria-") || typeof value !== "boolean") element.setAttribute(name, value);
    else element.toggleAttribute(name, value);
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint);
}

/** `options` are pairs of a value and its name. */
export function select(options, chosen, attributes = {}) {
  return h(
    "select",
    attributes,
    options.map(([value, name]) => h("option", { value, selected: value === chosen }, name)),
  );
}

export function errorMessage(error) {
  return h("p.alert", { role: "alert" }, error.message);
}

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Says this to a screen reader. */
export function announce(text) {
  document.getElementById("news").textContent = text;
}

/** Makes the matching elements one stop for Tab, with arrows to move among them. */
export function withArrowKeys(container, selector, [back, forth] = ["ArrowUp", "ArrowDown"]) {
  const items = () => [...container.querySelectorAll(selector)];
  const stopAt = (stop) => items().forEach((item) => (item.tabIndex = item === stop ? 0 : -1));
  stopAt(items().find((item) => item.matches("[aria-current=true], [aria-pressed=true]")) ?? items()[0]);
  container.addEventListener("focusin", ({ target }) => target.matches(selector) && stopAt(target));
  container.addEventListener("keydown", (event) => {
    const all = items();
    const at = all.indexOf(event.target);
    const next = all[{ [back]: at - 1, [forth]: at + 1, Home: 0, End: all.length - 1 }[event.key]];
    if (at < 0 || !next) return;
    event.preventDefault();
    next.focus();
  });
  return container;
}

/** A list of the first `count` items, each drawn by `item`, with a button that shows the rest. */
export function foldedList(items, item, count, more) {
  const list = h("ul", items.slice(0, count).map(item));
  const unfold = ({ currentTarget }) => {
    list.append(...items.slice(count).map(item));
    list.children[count].querySelector("button").focus();
    currentTarget.remove();
  };
  return [list, items.length > count && h("button.plain.more", { onclick: unfold }, more(items.length - count))];
}

/** Buttons of which one is pressed. `options` are pairs of a value and its name. */
export function switcher(label, options, chosen, onChoose) {
  const buttons = options.map(([value, ...name]) => {
    const onclick = ({ currentTarget }) => {
      buttons.forEach((button) => button.setAttribute("aria-pressed", button === currentTarget));
      onChoose(value);
    };
    return h("button", { "aria-pressed": value === chosen, onclick }, name);
  });
  return h("div.switcher", { role: "group", "aria-label": label }, buttons);
}

/** Wraps a request so that an answer which a later request has overtaken is dropped. */
export function latestOnly() {
  let turn = 0;
  return async (request, onAnswer, onFailure) => {
    const mine = ++turn;
    try {
      const answer = await request;
      if (mine === turn) onAnswer(answer);
    } catch (error) {
      if (mine === turn) onFailure(error);
    }
  };
}

export function debounced(action, milliseconds = 200) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

/** A map from each key to its items, in the order of first appearance. */
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
