// The interactions of one source or one target, a page at a time.

import { card, el, empty, number, problem } from "../dom.js";
import { ends } from "./nodes.js";
import { linkedRows, rowList } from "./rows.js";

const PAGE = 12;

/** `of` is "source" or "target": the end that `id` belongs to. */
export async function historyCard(model, title, of, id) {
  const [route, other] = of === "source" ? ["history", "target"] : ["target-history", "source"];
  const list = rowList([]);
  const onclick = () => nextPage().catch((error) => more.replaceWith(problem(error)));
  const more = el("button.more", { onclick }, "Show more");

  async function nextPage() {
    const offset = list.children.length;
    const { total, history } = await model.get(route, { [of]: id, n: PAGE, offset });
    const ids = history.map((each) => each[other]);
    const rows = await linkedRows(model, ends(model)[other], ids, (i) => strength(history[i]));
    if (offset === list.children.length) list.append(...rows);
    if (offset) rows[0]?.firstChild.focus();
    more.hidden = list.children.length >= total;
    return total;
  }

  const total = await nextPage();
  const note = model.schema.rating_scale ? `${number(total)}, best rated first` : number(total);
  return card(title, note, total ? list : empty("Nothing yet."), more);
}

function strength({ rating, weight, time }) {
  const title = time == null ? null : new Date(time * 1000).toDateString();
  if (rating != null) return el("span.figure.rating", { title }, `★ ${+rating.toFixed(2)}`);
  return weight != null && el("span.figure", { title }, `× ${number(weight)}`);
}
