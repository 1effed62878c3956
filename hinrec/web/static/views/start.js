// The first page: a few users and items to start from.

import { linkTo } from "../address.js";
import { el, heading } from "../dom.js";
import { ends, tile } from "../widgets/nodes.js";

const TILES = 12;

export async function startView(model) {
  const { source, target } = ends(model);
  const sections = await Promise.all([
    bestConnected(model, source, `Recommend to a ${source.label}`),
    bestConnected(model, target, `Look at a ${target.label}`),
  ]);
  const tryNew = el("a.link", { href: linkTo({ view: "new" }) }, "try a new user");
  const hint = ["Search above, choose one of the best connected below, or ", tryNew, "."];
  return el(
    "div.start",
    {},
    heading(`${target.label} recommendations, with reasons`, hint),
    sections,
  );
}

export async function bestConnected(model, { label, link }, title) {
  const nodes = await model.get("search", { label, n: TILES });
  const tiles = nodes.map((node) => tile(model, label, node, link(node.id)));
  return el("section", { "aria-label": title }, el("h2", {}, title), el("div.tiles", {}, tiles));
}
