// Why a pair got its score: the reason in a sentence, then the walks and the parts of the score.

import { targetLink } from "../address.js";
import { displayName, el, number } from "../dom.js";
import { bars } from "./bars.js";
import { cypherBlock } from "./cypher.js";
import { graph } from "./graph.js";
import { ends, similarLinks } from "./nodes.js";
import { targetRuleButtons } from "./rules.js";

const PARTS_SHOWN = 5;

/** The card of an entry of the list. */
export async function whyCard(model, subject, target, reason) {
  return explanationCard(
    model,
    "Why ",
    reason,
    await model.post("explain", { ...subject, target }),
  );
}

/** The card of a target that is not in the list of `n` under these rules. */
export async function whyNotCard(model, subject, target, rules, n) {
  const { message, explanation } = await model.post("why-not", { ...subject, target, ...rules, n });
  return explanationCard(
    model,
    "Why not ",
    message,
    explanation ?? (await model.post("explain", { ...subject, target })),
  );
}

function explanationCard(model, question, answer, explanation) {
  const target = explanation.target.id;
  const { parts, cypher } = explanation;
  const figure = el("div.walks");
  const rows = partRows(parts, (part) => {
    select(part);
    figure.scrollIntoView({ block: "nearest" });
  });

  function select(part) {
    rows.forEach((row, i) => (row.ariaPressed = parts[i].walks.length ? parts[i] === part : null));
    figure.replaceChildren(...walks(model, (part ?? explanation).drawing, part));
  }

  select(null);
  const name = displayName(model.target_label, explanation.target.name);
  const title = el(
    "h2",
    { tabindex: -1 },
    question,
    el("a.link", { href: targetLink(target) }, name),
  );
  const score = el("span.quiet", {}, "score ", el("strong", {}, number(explanation.score, false)));
  return el(
    "section.card",
    { "aria-label": "Explanation" },
    el("header", {}, title, score),
    el("p.reason", {}, answer),
    figure,
    scoreDetails(largestFirst(parts, rows)),
    targetRuleButtons(target),
    similarLinks(model, ends(model).target, target),
    cypher && cypherBlock(cypher),
  );
}

let showsDetails = false;

/** The components' names are for specialists, so they stay folded until the reader opens them. */
function scoreDetails(content) {
  const ontoggle = (event) => (showsDetails = event.target.open);
  const summary = el("summary", {}, "The score, by component");
  return el("details.section", { open: showsDetails, ontoggle }, summary, content);
}

/** A part with walks is a button that shows them, and shows all again when pressed twice. */
function partRows(parts, select) {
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

/** The largest parts, for or against, stay in view. The rest are folded away. */
function largestFirst(parts, rows) {
  const bySize = parts.toSorted((a, b) => Math.abs(b.value) - Math.abs(a.value));
  const small = new Set(parts.length > PARTS_SHOWN + 1 ? bySize.slice(PARTS_SHOWN) : []);
  const total = [...small].reduce((sum, part) => sum + part.value, 0);
  const [shown, folded] = [false, true].map((isSmall) =>
    rows.filter((_, i) => small.has(parts[i]) === isSmall),
  );
  const summary = el("summary", {}, `${small.size} smaller parts, together ${number(total)}`);
  return el("div.parts", {}, shown, small.size > 0 && el("details", {}, summary, folded));
}

function walks(model, drawing, part) {
  if (!drawing.nodes.length) return [];
  const title = part ? `Walks behind ${part.name}` : "The strongest links in the graph";
  return [graph(drawing, { hue: model.hue, title, layered: true })];
}
