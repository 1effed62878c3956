// Build a metapath hop by hop, and see its information gain, its size, a sample and its Cypher.

import { changed, go, state } from "../address.js";
import { card, displayName, el, empty, heading, number, percent, replace, slot } from "../dom.js";
import { cypherBlock } from "../widgets/cypher.js";
import { graph } from "../widgets/graph.js";
import { headlineFigures, table } from "../widgets/table.js";

export async function metapathsView(model) {
  const { labels, hops, drawing } = model.schema;
  const [steps, choices, result] = [el("div.chips"), el("div.chips"), el("div")];
  const showResult = slot(result);
  const chip = (label, text, onclick) =>
    el("button.chip", { "--hue": model.hue(label), onclick }, text);
  let [start, path] = [null, []];

  const nextHops = () => hops.filter((hop) => hop.start === (path.at(-1)?.end ?? start));
  const goTo = (start, path) => go(changed({ start, path: path.length ? pathText(path) : null }));

  /** A click in the schema starts at that label, or goes on to it if one hop leads there. */
  function choose({ label }) {
    const joining = nextHops().filter((hop) => hop.end === label);
    if (!joining.length) return goTo(label, []);
    if (joining.length === 1) return goTo(start, [...path, joining[0]]);
    choices.children[nextHops().indexOf(joining[0]) + 1].focus();
  }

  function drawBuilder() {
    const taken = path.map((hop, i) =>
      chip(hop.end, hopText(hop), () => goTo(start, path.slice(0, i + 1))),
    );
    const clear = el("button.chip.plain", { onclick: () => goTo(null, []) }, "Start again");
    replace(steps, start && [chip(start, start, () => goTo(start, [])), ...taken, clear]);
    const offered = start
      ? nextHops().map((hop) => chip(hop.end, hopText(hop), () => goTo(start, [...path, hop])))
      : labels.map(({ label }) => chip(label, label, () => goTo(label, [])));
    replace(choices, [el("span.quiet", {}, start ? "Go on by" : "Start at"), ...offered]);
  }

  async function update() {
    const text = state().path;
    let found;
    await showResult([text], async () => {
      if (!text) return card("Result", null, empty("Choose a label to start at, and then a hop."));
      return resultCard((found = await model.get("metapath", { path: text })));
    });
    if (text !== state().path) return;
    if (!text) [start, path] = [state().start, []];
    if (found) [start, path] = [found.hops[0].start, found.hops];
    drawBuilder();
  }

  const builder = card(
    "Path",
    "Click the labels in turn",
    el("div.builder", { role: "group", "aria-label": "Hops so far" }, steps),
    el("div.builder", { role: "group", "aria-label": "Next hop" }, choices),
    graph(drawing, { hue: model.hue, choose }),
  );
  const top = heading(
    "Metapaths",
    "A metapath's gain says how much the end of a walk tells about its start.",
  );
  return el("div", { onstatechange: update }, top, el("div.halves", {}, builder, result));
}

const hopText = ({ type, end, backward }) => (backward ? `← ${type} ${end}` : `${type} → ${end}`);

/** Each hop's text repeats the label that the hop before ends at. */
const pathText = (path) =>
  path.map((hop, i) => (i ? hop.text.replace(/^(`([^`]|``)*`|[^-<]*)/, "") : hop.text)).join("");

function resultCard({ path, gain, relative_gain: share, pairs, walks, exact, sample, cypher }) {
  const about = exact ? "" : "≈ ";
  const name = (node) => displayName(node.label, node.name);
  const rows = sample.map(({ source, target, count }) => ({
    from: name(source),
    to: name(target),
    walks: count,
  }));
  return card(
    path,
    null,
    headlineFigures({
      "Information gain": `${about}${number(gain, false)} bits`,
      "Relative gain": about + percent(share),
      "Pairs joined": about + number(pairs),
      Walks: number(walks),
    }),
    rows.length ? table(rows, "Sample") : empty("No walk follows this path."),
    cypherBlock(cypher, true),
  );
}
