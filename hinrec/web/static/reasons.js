// Why a pair got its score: a bar per part, and the walks behind them as a graph.

import { bars } from "./bars.js";
import { el, number, slot, titled } from "./dom.js";
import { graph } from "./graph.js";
import { go, link } from "./place.js";

const PARTS_SHOWN = 6;

export async function reasons(model, source, target) {
  const explanation = await model.ask("explain", { source, target });
  const { parts, cypher } = explanation;
  const figure = el("div.walks");
  const alike = el("div.alike");
  const buttons = partButtons(parts, (part) => {
    select(part);
    figure.scrollIntoView({ block: "nearest" });
  });

  function select(part) {
    buttons.forEach(
      (row, i) => (row.ariaPressed = parts[i].walks.length ? parts[i] === part : null),
    );
    figure.replaceChildren(...walks(model, (part ?? explanation).drawing, part));
  }

  select(null);
  slot(alike)([], () => similar(model, model.target_label, target, (id) => link({ target: id })));
  return el(
    "section.card",
    { "aria-label": "Reasons" },
    el(
      "header",
      {},
      el("h2", { tabindex: -1 }, `Why ${titled(model.target_label, explanation.target.name)}`),
      el("span.quiet", {}, "score ", el("strong", {}, number(explanation.score, false))),
    ),
    figure,
    strongestFirst(parts, buttons),
    alike,
    cypher && query(cypher),
  );
}

/** A part with walks is a button that shows them, and shows all again when pressed twice. */
function partButtons(parts, select) {
  const values = parts.map((part) => part.value);
  const second = Math.max(0, ...values.slice(1).map(Math.abs));
  const drawn = bars(values, 2.5 * second || Infinity); // an average rating would dwarf the rest
  return parts.map((part, index) => {
    const onclick = (event) => select(event.currentTarget.ariaPressed === "true" ? null : part);
    const content = [
      el("span.name", {}, part.name),
      drawn[index],
      el("span.figure", {}, part.value > 0 && "+", number(part.value, false)),
      part.reason && el("span.quiet", {}, part.reason),
    ].filter(Boolean);
    return part.walks.length
      ? el("button.part", { onclick }, content)
      : el("div.part", {}, content);
  });
}

/** The parts that count most, for or against, stay in view. The rest fold away. */
function strongestFirst(parts, rows) {
  const bySize = parts.toSorted((a, b) => Math.abs(b.value) - Math.abs(a.value));
  const small = new Set(parts.length > PARTS_SHOWN + 1 ? bySize.slice(PARTS_SHOWN) : []);
  const total = [...small].reduce((sum, part) => sum + part.value, 0);
  return el(
    "div.parts",
    {},
    rows.filter((_, i) => !small.has(parts[i])),
    small.size > 0 &&
      el(
        "details",
        {},
        el("summary", {}, `${small.size} smaller parts, together ${number(total)}`),
        rows.filter((_, i) => small.has(parts[i])),
      ),
  );
}

function walks(model, drawing, part) {
  if (!drawing.nodes.length) return [];
  const title = part ? `Walks behind ${part.name}` : "Leading walks. Choose a part to see its own.";
  return [graph(drawing, { hue: model.hue, title, layered: true })];
}

function query(cypher) {
  const code = el("pre", { tabindex: 0 }, cypher);
  const onclick = async (event) => {
    getSelection().selectAllChildren(code); // the clipboard needs HTTPS or loopback
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(cypher);
    event.target.textContent = "Copied";
  };
  return el(
    "details.cypher",
    {},
    el("summary", {}, "Cypher for Neo4j Browser"),
    code,
    el("button", { onclick }, "Copy"),
  );
}

/** Links to the nodes most like one. A model that cannot compare nodes gets none. */
export async function similar(model, label, id, address) {
  const entries = await model.ask("similar", { label, id, n: 4 }).catch(() => []);
  const chip = ({ target, target_name: name }) => {
    const onclick = (event) => (event.preventDefault(), go(address(target)));
    return el(
      "a.chip",
      { href: address(target), "--hue": model.hue(label), onclick },
      titled(label, name),
    );
  };
  return entries.length > 0 && [el("span.quiet", {}, "Similar"), ...entries.map(chip)];
}
