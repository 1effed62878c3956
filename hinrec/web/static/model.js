// What the model was fitted on, and what the fit chose.

import { bars } from "./bars.js";
import { card, el, nothing, number } from "./dom.js";
import { graph } from "./graph.js";

const WITH_BARS = /^(gain|weight|share|importance)/;

export async function modelView(model) {
  const { labels, relations, drawing } = model.schema;
  const total = (groups) => number(groups.reduce((sum, each) => sum + each.count, 0));
  const count = (node) => labels.find((each) => each.label === node.label).count;
  const note = (node) => el("small", {}, number(count(node)));
  const summary = await model.ask("summary");
  document.title = `${model.name} · hinrec`;
  return el(
    "div",
    {},
    el(
      "header.who",
      {},
      el(
        "div.lines",
        {},
        el("h1", {}, model.name),
        el(
          "span.quiet",
          {},
          `${model.kind} for ${model.target} · loaded ${new Date(model.loaded).toLocaleString()}`,
        ),
      ),
    ),
    el(
      "div.halves",
      {},
      card(
        "What the fit chose",
        null,
        summary.length
          ? table(summary, "What the fit chose")
          : nothing("This model has no summary."),
      ),
      card(
        "Schema",
        `${total(labels)} nodes · ${total(relations)} edges`,
        graph(drawing, { hue: model.hue, note }),
        table(relations.map(relationRow), "Relations"),
      ),
    ),
  );
}

function relationRow({ source, type, target, undirected, count, properties }) {
  const ends = `${source} ${undirected ? "↔" : "→"} ${target}`;
  return { relation: type, joins: ends, values: properties.join(", "), edges: count };
}

function table(rows, title) {
  const columns = Object.keys(rows[0]).map((name) =>
    column(
      name,
      rows.map((row) => row[name]),
    ),
  );
  return el(
    "div.scroll",
    { tabindex: 0, role: "group", "aria-label": title },
    el(
      "table",
      {},
      el(
        "thead",
        {},
        el(
          "tr",
          {},
          columns.map((each) => each.head),
        ),
      ),
      el(
        "tbody",
        {},
        rows.map((_, i) =>
          el(
            "tr",
            {},
            columns.map((each) => each.cells[i]),
          ),
        ),
      ),
    ),
  );
}

function column(name, values) {
  const numeric = values.every((value) => value === null || typeof value === "number");
  const whole = values.every((value) => value === null || Number.isInteger(value));
  const drawn = numeric && WITH_BARS.test(name) ? bars(values) : null;
  const kind = numeric ? ".figure" : "";
  const cell = (value, i) => {
    const text = numeric ? number(value, whole) : String(value ?? "");
    return el(
      `td${kind}`,
      {},
      drawn && value !== null ? el("span.gauge", {}, drawn[i], text) : text,
    );
  };
  return {
    head: el(`th${kind}`, { scope: "col" }, name.replaceAll("_", " ")),
    cells: values.map(cell),
  };
}
