// One source's recommendations under the rules in the address, and the explanation of one of them.

import { changed, go, state } from "../address.js";
import { card, el, empty, number, slot } from "../dom.js";
import { nodePicker } from "./combobox.js";
import { whyCard, whyNotCard } from "./explanation.js";
import { describe } from "./nodes.js";
import { rowList } from "./rows.js";
import { currentRules, rulesForm } from "./rules.js";

const PAGE = 10;
const LONGEST_LIST = 200;

/**
 * Three columns: `aside`, the list and the explanation. `subject()` gives the `source` and any
 * `new` nodes, or null if there is nobody to recommend to yet. `actions(id)` adds buttons to a row.
 */
export function recommendationColumns(model, aside, subject, actions = () => null) {
  const [list, explanation] = [el("div"), el("div.explanation")];
  const [showList, showExplanation] = [slot(list), slot(explanation)];
  const rules = rulesForm(model, (rules) => subject() && recommend(model, subject(), rules, 1));
  const more = el("button.more", { onclick: () => ((n += PAGE), update()) }, "Show more");
  const prompt = `Why not another ${model.target_label}?`;
  const whyNot = nodePicker(model, model.target_label, prompt, ({ id }) => open(id));
  let [n, earlier, opened, updates] = [PAGE, null, null, 0];

  async function drawList(who, rules) {
    if (!who) return empty("Make a pick, and the list appears here.");
    const entries = await recommend(model, who, { ...rules, reasons: true }, n);
    const before = earlier?.n === n ? earlier.entries : null;
    earlier = { n, entries };
    if (!entries.length) return empty("Nothing unseen meets these rules.");
    const rows = await entryRows(model, entries, (entry) => before && rankChange(entry, before));
    const item = (row, i) => {
      const { target, reason } = entries[i];
      row.href = changed({ target });
      Object.assign(row.dataset, { key: target, id: target, reason });
      row.onclick = (event) => (event.preventDefault(), row.focus(), open(target));
      return el("li", {}, row, actions(target));
    };
    return rowList(rows.map(item), "ol");
  }

  function open(target) {
    opened = target;
    go(changed({ target }));
  }

  async function update() {
    const [who, inForce, turn] = [subject(), currentRules(), ++updates];
    rules.update();
    await showList([who, inForce, n], () => drawList(who, inForce));
    if (turn !== updates) return;
    const rows = [...list.querySelectorAll("[data-id]")];
    const target = state().target ?? rows[0]?.dataset.id;
    rows.forEach((row) => (row.ariaCurrent = row.dataset.id === target));
    more.hidden = rows.length < n || n >= LONGEST_LIST;
    whyNot.hidden = !who;
    const reason = rows.find((row) => row.dataset.id === target)?.dataset.reason;
    await showExplanation([who, target, inForce, reason], async () => {
      if (!who || target === undefined) return null;
      return reason !== undefined
        ? whyCard(model, who, target, reason)
        : whyNotCard(model, who, target, inForce, n);
    });
    if (turn !== updates || opened !== target) return;
    opened = null;
    reveal();
  }

  /** On a narrow screen the explanation lies below the list, so scroll to it. */
  function reveal() {
    if (explanation.getBoundingClientRect().top < list.getBoundingClientRect().bottom) return;
    explanation.querySelector("h2")?.focus({ preventScroll: true });
    explanation.scrollIntoView();
  }

  function onkeydown(event) {
    if (event.key === "Escape" && explanation.contains(event.target))
      list.querySelector("[aria-current=true]")?.focus();
    if (event.key === "ArrowRight" && event.target.dataset.id)
      explanation.querySelector("h2")?.focus();
  }

  const listCard = card("Recommended", model.target, rules.element, list, more, whyNot);
  listCard.classList.add("list");
  aside.classList.add("aside");
  return { element: el("div.columns", { onkeydown }, aside, listCard, explanation), update };
}

export async function recommend(model, { source, ...others }, rules, n) {
  const body = { sources: [source], ...others, ...rules, n };
  return (await model.post("recommend", body)).recommendations;
}

/** A link per entry, with its rank, name, `note(entry)` and score. `details` replace the facts. */
export async function entryRows(model, entries, note, details = null) {
  const ids = entries.map((entry) => entry.target);
  const lines = await describe(model, model.target_label, ids, details);
  return entries.map((entry, i) => {
    const figures = el("span.figure", {}, el("div", {}, number(entry.score, false)), note(entry));
    return el("a.row", {}, el("span.rank", {}, entry.rank), lines[i], figures);
  });
}

/** How an entry has moved since the list before. */
function rankChange({ target, rank }, before) {
  const rise = before.find((entry) => entry.target === target)?.rank - rank;
  if (Number.isNaN(rise)) return el("div.change", {}, "new");
  return (
    rise !== 0 &&
    el(rise > 0 ? "div.change" : "div.change.down", {}, rise > 0 ? "↑" : "↓", Math.abs(rise))
  );
}
