// One item: the items most like it, who likes it, and whom to offer it to.

import { linkTo, state } from "../address.js";
import { card, el, number, slot } from "../dom.js";
import { historyCard } from "../widgets/history.js";
import { ends, nodeHeading } from "../widgets/nodes.js";
import { linkedRows, rowsOr } from "../widgets/rows.js";

const ROWS = 12;

export async function itemView(model) {
  const { item } = state();
  const [top, history] = await Promise.all([
    nodeHeading(model, model.target_label, item),
    historyCard(model, model.schema.rating_scale ? "Who likes it" : "Who has it", "target", item),
  ]);

  /** A card that fills in once its scores arrive. */
  function scoredCard(title, note, route, parameters, column, end) {
    const content = el("div");
    slot(content)([], async () => {
      const entries = await model.get(route, { ...parameters, n: ROWS });
      const ids = entries.map((entry) => entry[column]);
      const score = (i) => el("span.figure", {}, number(entries[i].score, false));
      return rowsOr(await linkedRows(model, end, ids, score), "None found.");
    });
    return card(title, note, content);
  }

  const explained = {
    label: model.source_label,
    link: (source) => linkTo({ source, target: item }),
  };
  const similar = scoredCard(
    "Similar",
    "similarity",
    "similar",
    { id: item },
    "target",
    ends(model).target,
  );
  const audience = scoredCard(
    "Whom to offer it to",
    "score",
    "audience",
    { target: item },
    "source",
    explained,
  );
  return el("div", {}, top, el("div.thirds", {}, similar, history, audience));
}
