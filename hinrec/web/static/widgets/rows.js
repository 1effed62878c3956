// Lists of nodes, a row each. The arrow keys move between the rows.

import { el, empty } from "../dom.js";
import { describe } from "./nodes.js";

export const rowList = (rows, tag = "ul") => el(`${tag}.rows`, { onkeydown: moveFocus }, rows);

/** Rows that link to their nodes' pages, with `figure(index)` at the end of each. */
export async function linkedRows(model, { label, link }, ids, figure) {
  const row = (lines, i) => el("li", {}, el("a.row", { href: link(ids[i]) }, lines, figure(i)));
  return (await describe(model, label, ids)).map(row);
}

export const rowsOr = (rows, message) => (rows.length ? rowList(rows) : empty(message));

function moveFocus(event) {
  const side = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  if (!side) return;
  event.preventDefault();
  event.target.closest("li")[side]?.querySelector("a, button").focus();
}
