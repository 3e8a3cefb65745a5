// The review queue: draw a sample, judge each entry beside its evidence with one key, and see the precision.

import { api } from "./api.js";
import { conceptInput } from "./concept-input.js";
import { formatTimestamp } from "./dates.js";
import { nameOf, noteTitle, valueOf, whenOf } from "./describe.js";
import { announce, errorMessage, field, fill, h, select } from "./dom.js";
import { quotation } from "./entry.js";
import { decisionSender } from "./review.js";
import { linkTo, setRoute } from "./route.js";
import { t } from "./i18n.js";

const MOST_SENTENCES = 6;
// In the order of their keys, from 1.
const VERDICTS = {
  right: { kind: "confirm" },
  rejected: { kind: "reject" },
  polarity: { kind: "correct", changes: { polarity: "neg" } },
  experiencer: { kind: "correct", changes: { experiencer: "other" } },
  modality: { kind: "correct", changes: { modality: "hedged" } },
  planned: { kind: "correct", changes: { planned: "true" } },
  date: { kind: "correct", changes: { date: null } },
};

function reportOf({ right, wrong, waiting, gone, precision, interval, errors }) {
  const error = ([kind, count]) => h("li", t.labelled(t.fields[kind] ?? t.queue.errors[kind], t.number(count)));
  return [
    h("p", t.queue.progress(right, wrong, waiting, gone)),
    interval && h("p", h("strong", t.queue.precision(...[precision, ...interval].map((share) => t.percent(share + 0.005))))),
    wrong > 0 && h("ul.quiet", { "aria-label": t.queue.kinds }, Object.entries(errors).map(error)),
  ];
}

function drawForm(onDrawn) {
  const [concept, failure] = [conceptInput(), h("div")];
  concept.input.placeholder = t.everyCategory;
  const size = h("input", { type: "number", min: 1, max: 1000, value: 50, required: true });
  const seed = h("input", { type: "number", min: 0, value: 1, required: true });
  const order = select(Object.entries(t.queue.orders), "random");
  const onsubmit = (event) => {
    event.preventDefault();
    const chance = order.value === "random" ? seed.valueAsNumber : null;
    fill(failure);
    api
      .drawSample({ concept: concept.key(), size: size.valueAsNumber, seed: chance })
      .then(onDrawn, (error) => fill(failure, errorMessage(error)));
  };
  const fields = [
    field(t.concept, concept.input),
    concept.suggestions,
    field(t.queue.order, order),
    field(t.queue.size, size),
    field(t.queue.seed, seed),
  ];
  return h("form.card.stack", { onsubmit }, h("div.condition", fields, h("button", { type: "submit" }, t.queue.draw)), failure);
}

export async function queuePage(route, user) {
  const [report, item] = [h("div.stack"), h("div.stack", { tabindex: -1, autofocus: true })];
  const { name, failure, send } = decisionSender({ user, reload: (news) => load().then(() => announce(news)) });
  const made = [];
  let [number, after, keys] = [route.sample, 0, {}];

  async function load() {
    keys = {};
    const queue = await api.queue({ number, after });
    if (!queue.report) return fill(report, h("p.empty", t.queue.none));
    number = queue.report.sample.id;
    const shown = queue.next && (await api.entry(queue.next.patient_id, queue.next.entry_id));
    const title = ({ id, concept, drawn_at }) => [id, `${id} · ${concept ?? t.everyCategory} · ${formatTimestamp(drawn_at)}`];
    const onchange = ({ target }) => open(target.value);
    fill(report, field(t.queue.sample, select(queue.samples.map(title), number, { onchange })), reportOf(queue.report));
    fill(failure);
    fill(item, shown ? judging(queue.next, shown) : h("p.empty", t.queue.done), made.length > 0 && button("0", t.undo, undo));
    item.focus({ preventScroll: true });
  }

  const reload = () => load().catch((error) => fill(failure, errorMessage(error)));

  function open(id) {
    [number, after, made.length] = [id, 0, 0];
    setRoute({ page: "review", sample: id });
    reload();
  }

  function button(key, words, onclick) {
    keys[key] = onclick;
    return h("button", { onclick, "aria-keyshortcuts": key }, h("kbd", key), ` ${words}`);
  }

  const undo = () =>
    send(async (author) => {
      await api.undo([made.at(-1).id], author);
      after = made.pop().position - 1;
    }, t.states.undone);

  function judging({ position, patient_id }, { entry, evidence, revision }) {
    const judge = (verdict) => async (author) => {
      const [{ id }] = await api.decide({ ...verdict, patient_id, entry_id: entry.id, seen: revision, author });
      made.push({ id, position });
      after = position;
    };
    const skip = () => {
      after = position;
      reload();
    };
    const verdicts = Object.entries(VERDICTS).map(([kind, verdict], index) =>
      button(String(index + 1), t.queue.verdicts[kind], () => send(judge(verdict), t.acts[verdict.kind])),
    );
    const sentence = (one) => h("li", h("small", noteTitle(one)), quotation(one));
    const facts = [whenOf(entry), valueOf(entry), t.mentionsIn(evidence.total, entry.note_count)].filter(Boolean);
    const link = h("a", { href: linkTo({ patient: patient_id, entry: entry.id }) }, `${t.patient} ${patient_id}`);
    return [
      h("div", h("h2", nameOf(entry)), h("p.quiet", `${facts.join(" · ")} · `, link)),
      h("ol.evidence", evidence.items.slice(0, MOST_SENTENCES).map(sentence)),
      h("div.tools", verdicts, button("9", t.queue.skip, skip)),
    ];
  }

  // By its place, so that a French keyboard needs no Shift.
  const onkeydown = ({ code, repeat, ctrlKey, metaKey, altKey }) =>
    !(repeat || ctrlKey || metaKey || altKey) && keys[code.replace(/^(Digit|Numpad)/, "")]?.();
  item.addEventListener("keydown", onkeydown);
  await load();
  const queue = h("section.card.stack", { "aria-label": t.review }, report, name, item, failure);
  return { title: t.review, element: h("div.column", h("h1", t.review), h("div.stack", drawForm(({ id }) => open(id)), queue)) };
}
