// The ways to show a node: as a heading, a tile, a line of a list, or a link to similar ones.

import { sourceLink, targetLink } from "../address.js";
import { displayName, el, heading, number, slot } from "../dom.js";

const FACTS_SHOWN = 6;
const LONGEST_FACT = 32;

/** The two ends of the model's target: the label of each, and the address of a node's page. */
export const ends = (model) => ({
  source: { label: model.source_label, link: sourceLink },
  target: { label: model.target_label, link: targetLink },
});

export async function nodeHeading(model, label, id, after = null) {
  const [node] = await model.get("nodes", { label, id });
  const facts = [...(node.id === node.name ? [] : [`${label} ${node.id}`]), ...nodeFacts(node)];
  return heading(
    displayName(label, node.name),
    facts.join(" · "),
    avatar(model, label, node),
    after,
  );
}

export function tile(model, label, node, href) {
  const text = lines(displayName(label, node.name), `${number(node.edges)} edges`);
  return el("a.tile", { href }, avatar(model, label, node), text);
}

/** Each node's name above a few facts about it, or above its text in `details`. */
export async function describe(model, label, ids, details = null) {
  const nodes = ids.length ? await model.get("nodes", { label, id: ids }) : [];
  return nodes.map((node, i) =>
    lines(displayName(label, node.name), details?.[i] ?? nodeFacts(node).join(" · ")),
  );
}

/** Links to the nodes most like one. They stay away if the model cannot compare nodes. */
export function similarLinks(model, { label, link }, id) {
  const element = el("div.similar");
  const chip = ({ target, target_name: name }) =>
    el("a.chip", { href: link(target), "--hue": model.hue(label) }, displayName(label, name));
  slot(element)([], async () => {
    const entries = await model.get("similar", { label, id, n: 4 }).catch(() => []);
    return entries.length > 0 && [el("span.quiet", {}, "Similar"), ...entries.map(chip)];
  });
  return element;
}

const lines = (name, detail) =>
  el("span.lines", {}, el("span.name", { title: name }, name), el("span.quiet", {}, detail));

function avatar(model, label, node) {
  const words = displayName(label, node.name)
    .trim()
    .split(/[\s_]+(?![\d(])/, 2);
  const initials = words.map((word) => [...word][0]);
  return el("span.avatar", { "--hue": model.hue(label), "aria-hidden": true }, initials);
}

function nodeFacts(node) {
  const neighbours = node.neighbours.map(({ label, name }) => displayName(label, name));
  const properties = Object.entries(node.properties).map((pair) => pair.join(" "));
  const short = properties.filter((text) => text.length < LONGEST_FACT);
  return [...new Set([...neighbours, ...short])].slice(0, FACTS_SHOWN);
}
