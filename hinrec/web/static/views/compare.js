// Two served models' lists for one user, side by side.

import { changed, go, linkTo, state } from "../address.js";
import { card, el, empty, heading, labelled, option, problem, slot } from "../dom.js";
import { models, openModel } from "../models.js";
import { nodePicker } from "../widgets/combobox.js";
import { nodeHeading } from "../widgets/nodes.js";
import { entryRows, recommend } from "../widgets/recommendations.js";
import { rowList } from "../widgets/rows.js";
import { bestConnected } from "./start.js";

const SHOWN = 10;
const COMPARED = 50;

export async function compareView(model) {
  const { source } = state();
  const label = model.source_label;
  const own = models.findIndex((each) => each.name === model.name);
  const others = [...models.slice(own + 1), ...models.slice(0, own)].toSorted(
    (a, b) => (b.target === model.target) - (a.target === model.target),
  );
  if (!others.length)
    return empty("Serve two models to compare them: hinrec serve A.model B.model");
  const link = (source) => changed({ source });
  const picker = nodePicker(model, label, `Find a ${label} to compare for`, ({ id }) =>
    go(link(id)),
  );
  if (source === undefined) {
    const top = heading("Compare two models", `See both lists for one ${label}.`, null, picker);
    return el(
      "div.start",
      {},
      top,
      await bestConnected(model, { label, link }, `Choose a ${label}`),
    );
  }
  const onchange = () => go(changed({ other: select.value }));
  const select = el(
    "select",
    { onchange },
    others.map(({ name }) => option(name)),
  );
  const controls = el("div.controls", {}, labelled("Compare with", select), picker);
  const lists = el("div.pair");
  const showLists = slot(lists);

  function update() {
    const { other = others[0].name } = state();
    select.value = other;
    showLists([other], async () => listCards([model, await openModel(other)], source));
  }

  return el(
    "div",
    { onstatechange: update },
    await nodeHeading(model, label, source, controls),
    lists,
  );
}

async function listCards(pair, source) {
  const results = await Promise.allSettled(
    pair.map((model) => recommend(model, { source }, { reasons: true }, COMPARED)),
  );
  const comparable =
    pair[0].target_label === pair[1].target_label && results.every((each) => each.value);

  async function listCard(model, side) {
    const [{ value, reason }, other] = [results[side], pair[1 - side]];
    if (reason) return card(model.name, model.target, problem(reason));
    const entries = value.slice(0, SHOWN);
    const otherRank = ({ target }) =>
      results[1 - side].value.find((each) => each.target === target)?.rank;
    const rows = await entryRows(
      model,
      entries,
      (entry) => comparable && rankNote(otherRank(entry), other),
      entries.map((entry) => entry.reason),
    );
    rows.forEach(
      (row, i) => (row.href = linkTo({ model: model.name, source, target: entries[i].target })),
    );
    const shared = comparable && entries.filter((entry) => otherRank(entry) <= SHOWN).length;
    const note = comparable
      ? `${model.kind} · ${shared} of ${entries.length} in both lists`
      : model.target;
    return card(
      model.name,
      note,
      rowList(
        rows.map((row) => el("li", {}, row)),
        "ol",
      ),
    );
  }

  return Promise.all(pair.map(listCard));
}

const rankNote = (rank, other) =>
  el(rank <= SHOWN ? "div.change" : "div.quiet", {}, `#${rank ?? `${COMPARED}+`} in ${other.name}`);
