// The heat map of matches between two features' topics, beside the strongest few as a list.

import { el, empty, number, percent } from "../dom.js";

const MATCHES_LISTED = 8;
const WEAKEST_LISTED = 0.0005; // anything weaker would be shown as 0.000

/**
 * `matches` come strongest first, so rows and columns stand in the order of their best match.
 * `rowLink` and `columnLink` give the address of a topic.
 */
export function heatMap(matches, rowLink, columnLink) {
  const strongest = matches
    .slice(0, MATCHES_LISTED)
    .filter((each) => each.strength >= WEAKEST_LISTED);
  if (!strongest.length)
    return empty("No topic of the one feature goes with a topic of the other.");
  const rows = [...Map.groupBy(matches, (match) => match.topic).values()];
  const columns = [...Map.groupBy(matches, (match) => match.other_topic).values()].map(
    ([first]) => first,
  );
  const largest = Math.max(...matches.map((match) => Math.abs(match.strength)));
  const rowTopic = (match) => topicLink(rowLink, match.topic, match.words);
  const columnTopic = (match) => topicLink(columnLink, match.other_topic, match.other_words);

  function row(own) {
    const find = (column) => own.find((match) => match.other_topic === column.other_topic);
    const cells = columns.map((column) => cell(find(column), largest));
    return el("tr", {}, el("th", { scope: "row" }, rowTopic(own[0])), cells);
  }

  function listed(match) {
    const text = el(
      "span",
      {},
      rowTopic(match),
      el("span.quiet", {}, " goes with "),
      columnTopic(match),
    );
    return el("li", {}, text, el("span.figure", {}, number(match.strength)));
  }

  const heads = columns.map((match) => el("th", { scope: "col" }, columnTopic(match)));
  const head = el("thead", {}, el("tr", {}, el("td"), heads));
  const map = el("table.heat", {}, head, el("tbody", {}, rows.map(row)));
  const scale = el(
    "p.scale.quiet",
    {},
    number(-largest),
    el("span"),
    `+${number(largest)} rating points`,
  );
  return el(
    "div.matches",
    {},
    el("aside", {}, el("h3", {}, "Strongest matches"), el("ol", {}, strongest.map(listed))),
    el("div.scroll", { tabindex: 0, role: "group", "aria-label": "Heat map" }, map, scale),
  );
}

const topicLink = (link, topic, words) =>
  el("a", { href: link(topic), title: words }, el("b", {}, topic), " ", words);

function cell({ words, other_words: other, strength }, largest) {
  return el(strength < 0 ? "td.against" : "td", {
    title: `${words} × ${other}: ${number(strength)}`,
    "aria-label": number(strength),
    "--heat": percent(Math.abs(strength) / largest),
  });
}
