// One source's history beside its recommendations, and the start page that leads there.

import { card, el, nothing, number, problem, slot, titled } from "./dom.js";
import { filters } from "./filters.js";
import { fresh, go, link, place } from "./place.js";
import { reasons, similar } from "./reasons.js";

const PAGE = 10;
const LONGEST = 200;

export async function startView(model) {
  const nodes = await model.ask("search", { n: 24 });
  const tile = (node) =>
    el(
      "a.tile",
      { href: fresh({ source: node.id }) },
      avatar(model, node),
      el(
        "span.lines",
        {},
        el("span.name", {}, titled(model.source_label, node.name)),
        el("span.quiet", {}, `${number(node.edges)} edges`),
      ),
    );
  document.title = `${model.name} · hinrec`;
  return el(
    "div.start",
    {},
    el("h1", {}, `${model.target_label} recommendations, with reasons`),
    el(
      "p.quiet",
      {},
      `Search for any ${model.source_label} above, or start with the best connected.`,
    ),
    el("div.tiles", {}, nodes.map(tile)),
  );
}

export async function listsView(model, source) {
  const [node] = await model.ask("nodes", { label: model.source_label, id: source });
  const [listed, explained] = [el("div"), el("div.reasons")];
  const [showList, showReasons] = [slot(listed), slot(explained)];
  const filter = filters(model);
  const more = el("button.more", { onclick: () => ((n += PAGE), update()) }, "Show more");
  let n = PAGE;

  async function update() {
    const { where, target } = place();
    filter.show(where);
    await showList([where, n], () => recommendations(model, { source, where, n }));
    const rows = [...listed.querySelectorAll("[data-id]")];
    const opened = target ?? rows[0]?.dataset.id;
    rows.forEach((row) => (row.ariaCurrent = row.dataset.id === opened));
    more.hidden = rows.length < n || n >= LONGEST;
    await showReasons([opened], async () => opened !== undefined && reasons(model, source, opened));
    if (target !== undefined && document.activeElement.dataset.id === target) reveal(explained);
  }

  function cross(event) {
    if (event.key === "Escape") listed.querySelector("[aria-current=true]")?.focus();
    if (event.key === "ArrowRight" && event.target.dataset.id)
      explained.querySelector("h2")?.focus();
  }

  document.title = `${node.name} · hinrec`;
  return el(
    "div",
    { onmoved: update },
    heading(model, node),
    el(
      "div.columns",
      { onkeydown: cross },
      card("Recommended", model.target, filter.form, listed, more),
      explained,
      await history(model, source),
    ),
  );
}

function heading(model, node) {
  const id = node.id === node.name ? [] : [`${model.source_label} ${node.id}`];
  const alike = el("div.alike");
  slot(alike)([], () => similar(model, model.source_label, node.id, (source) => fresh({ source })));
  return el(
    "header.who",
    {},
    avatar(model, node),
    el(
      "div.lines",
      {},
      el("h1", {}, titled(model.source_label, node.name)),
      el("span.quiet", {}, [...id, ...facts(node)].join(" · ")),
    ),
    alike,
  );
}

function avatar(model, node) {
  const initials = titled(model.source_label, node.name)
    .trim()
    .split(/[\s_]+(?!\d)/, 2)
    .map((word) => [...word][0]);
  return el(
    "span.avatar",
    { "--hue": model.hue(model.source_label), "aria-hidden": true },
    initials,
  );
}

/** A few neighbours and short properties that say what a node is. */
function facts(node) {
  const neighbours = node.neighbours.map(({ label, name }) => titled(label, name));
  const properties = Object.entries(node.properties).map((pair) => pair.join(" "));
  return [...new Set([...neighbours, ...properties.filter((text) => text.length < 32)])].slice(
    0,
    6,
  );
}

/** Each entry's name above its facts. */
async function described(model, entries) {
  const nodes = await model.ask("nodes", { id: entries.map((entry) => entry.target) });
  return nodes.map((node) =>
    el(
      "span.lines",
      {},
      el("span.name", { title: node.name }, titled(model.target_label, node.name)),
      el("span.quiet", {}, facts(node).join(" · ")),
    ),
  );
}

async function recommendations(model, question) {
  const { recommendations: entries } = await model.ask("recommend", question);
  if (!entries.length) return nothing("Nothing unseen meets these conditions.");
  const lines = await described(model, entries);
  const row = ({ target, rank, score }, index) => {
    const onclick = (event) => (
      event.preventDefault(),
      event.currentTarget.focus(),
      go(link({ target }))
    );
    return el(
      "li",
      {},
      el(
        "a.row",
        { href: link({ target }), "data-id": target, onclick },
        el("span.rank", {}, rank),
        lines[index],
        el("span.figure", {}, number(score, false)),
      ),
    );
  };
  return el("ol.rows", { onkeydown: walkRows }, entries.map(row));
}

function walkRows(event) {
  const side = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  if (!side) return;
  event.preventDefault();
  event.target.closest("li")[side]?.querySelector("a").focus();
}

/** Where the reasons lie below the list, bring the reader to them. */
function reveal(panel) {
  const list = document.activeElement.closest(".card").getBoundingClientRect();
  if (panel.getBoundingClientRect().top < list.bottom) return;
  panel.querySelector("h2")?.focus({ preventScroll: true });
  panel.scrollIntoView();
}

async function history(model, source) {
  const rows = el("ul.rows");
  const more = el("button.more", { onclick: () => extend().catch(failed) }, "Show more");
  const failed = (error) => more.replaceWith(problem(error));

  async function extend() {
    const offset = rows.children.length;
    const page = await model.ask("history", { source, n: PAGE + 2, offset });
    const lines = page.history.length ? await described(model, page.history) : [];
    if (offset !== rows.children.length) return page.total;
    rows.append(...page.history.map((entry, i) => el("li.row", {}, lines[i], strength(entry))));
    more.hidden = rows.children.length >= page.total;
    return page.total;
  }

  const total = await extend();
  const section = card("History", number(total), total ? rows : nothing("Nothing yet."), more);
  section.classList.add("history");
  return section;
}

function strength({ rating, weight, time }) {
  const title = time == null ? null : new Date(time * 1000).toDateString();
  if (rating != null) return el("span.figure.rating", { title }, `★ ${+rating.toFixed(2)}`);
  return weight != null && el("span.figure", { title }, `× ${number(weight)}`);
}
