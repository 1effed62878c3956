// One user: their history, their recommendations, and the explanation of one of those.

import { state } from "../address.js";
import { el } from "../dom.js";
import { historyCard } from "../widgets/history.js";
import { ends, nodeHeading, similarLinks } from "../widgets/nodes.js";
import { recommendationColumns } from "../widgets/recommendations.js";

export async function userView(model) {
  const { source } = state();
  const [top, history] = await Promise.all([
    nodeHeading(model, model.source_label, source, similarLinks(model, ends(model).source, source)),
    historyCard(model, "History", "source", source),
  ]);
  const columns = recommendationColumns(model, history, () => ({ source }));
  return el("div", { onstatechange: columns.update }, top, columns.element);
}
