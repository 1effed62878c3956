// How good the model is, which relations matter to it, and what it was fitted on.

import { card, el, empty, heading, number, percent } from "../dom.js";
import { graph } from "../widgets/graph.js";
import { headlineFigures, table } from "../widgets/table.js";

export async function modelView(model) {
  const [summary, report] = await Promise.all([model.get("summary"), model.get("report")]);
  const loaded = new Date(model.loaded).toLocaleString();
  const top = heading(model.name, `${model.kind} for ${model.target} · loaded ${loaded}`);
  const components =
    summary.length > 0 && card("What the fit chose", null, table(summary, "Components"));
  const findings = el("div.stack", {}, accuracyCard(report), relationsCard(report), components);
  return el("div", {}, top, el("div.halves", {}, findings, schemaCard(model)));
}

function accuracyCard(report) {
  if (!report?.tested)
    return card(
      "Accuracy",
      null,
      empty("This model's file holds no held-out score. A new fit measures one."),
    );
  const { metric, score, baseline, baseline_score: other, tested, choices } = report;
  const isError = /RMSE|MAE/.test(metric);
  const lead = isError
    ? { "Less error by": percent(1 - score / other) }
    : other > 0 && { "Times as good": (score / other).toFixed(2) };
  const figures = {
    [`${metric}, this model`]: score.toFixed(4),
    [`${metric}, ${baseline}`]: other.toFixed(4),
    ...lead,
  };
  const chosen = Object.entries(choices).map(([name, value]) =>
    el("p.quiet", {}, `${name}: ${value}`),
  );
  const note = `On ${number(tested)} held-out ${isError ? "ratings" : "lists"}`;
  return card("Accuracy", note, headlineFigures(figures), el("div.notes", {}, chosen));
}

function relationsCard(report) {
  const weights = Object.entries(report?.relation_weights ?? {}).toSorted((a, b) => b[1] - a[1]);
  const rows = weights.map(([relation, share]) => ({ relation, share }));
  return (
    rows.length > 0 &&
    card("Which relations matter", "Each one's share of the model", table(rows, "Weights"))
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
