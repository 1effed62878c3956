// The heat map of matches between two features' topics, beside the strongest few in words.

import { el, nothing, number } from "./dom.js";

const NAMED = 6;

/** `matches` come strongest first, so rows and columns stand in the order of their best match. */
export function heatMap(matches) {
  if (!matches.length) return nothing("These features have no topics in use.");
  const rows = [...Map.groupBy(matches, (match) => match.topic).values()];
  const columns = [...Map.groupBy(matches, (match) => match.other_topic).values()].map(
    ([first]) => first,
  );
  const largest = Math.max(...matches.map((match) => Math.abs(match.strength))) || 1;
  const heading = (scope, words) => el("th", { scope, title: words }, el("span", {}, words));
  const row = (own) =>
    el(
      "tr",
      {},
      heading("row", own[0].words),
      columns.map((column) =>
        cell(
          own.find((match) => match.other_topic === column.other_topic),
          largest,
        ),
      ),
    );
  return el(
    "div.matches",
    {},
    el(
      "div.scroll",
      { tabindex: 0, role: "group", "aria-label": "Heat map" },
      el(
        "table.heat",
        {},
        el(
          "thead",
          {},
          el(
            "tr",
            {},
            el("td"),
            columns.map((each) => heading("col", each.other_words)),
          ),
        ),
        el("tbody", {}, rows.map(row)),
      ),
    ),
    el(
      "aside",
      {},
      el("p.scale.quiet", {}, number(-largest), el("span"), `+${number(largest)} rating points`),
      el("h3", {}, "Strongest matches"),
      el("ol", {}, matches.slice(0, NAMED).map(named)),
    ),
  );
}

function cell({ words, other_words: other, strength }, largest) {
  const title = `${words} × ${other}: ${number(strength)}`;
  const heat = `${(100 * Math.abs(strength)) / largest}%`;
  return el(strength < 0 ? "td.against" : "td", {
    title,
    "aria-label": number(strength),
    "--heat": heat,
  });
}

function named({ words, other_words: other, strength }) {
  return el(
    "li",
    {},
    el("span", {}, el("span.name", {}, words), el("span.quiet", {}, " goes with "), other),
    el("span.figure", {}, number(strength)),
  );
}
