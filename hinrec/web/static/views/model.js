// How good the model is, which relations matter to it, and what it was fitted on.

import { card, el, empty, heading, number } from "../dom.js";
import { graph } from "../widgets/graph.js";
import { table } from "../widgets/table.js";

export async function modelView(model) {
  const summary = await model.get("summary");
  const loaded = new Date(model.loaded).toLocaleString();
  const top = heading(model.name, `${model.kind} for ${model.target} · loaded ${loaded}`);
  const chosen = summary.length
    ? table(summary, "Components")
    : empty("This model has no summary.");
  return el(
    "div",
    {},
    top,
    el("div.halves", {}, card("What the fit chose", null, chosen), schemaCard(model)),
  );
}

function schemaCard({ schema: { labels, relations, drawing }, hue }) {
  const total = (groups) => number(groups.reduce((sum, each) => sum + each.count, 0));
  const count = (node) => labels.find((each) => each.label === node.label).count;
  return card(
    "Schema",
    `${total(labels)} nodes · ${total(relations)} edges`,
    graph(drawing, { hue, note: (node) => el("small", {}, number(count(node))) }),
    table(relations.map(relationRow), "Relations"),
  );
}

function relationRow({ source, type, target, undirected, count, properties }) {
  const ends = `${source} ${undirected ? "↔" : "→"} ${target}`;
  return { relation: type, joins: ends, values: properties.join(", "), edges: count };
}
