// MFHLT's topics: a heat map of which match which, and each feature's topics with their words.

import { changed, go, state } from "../address.js";
import { card, el, empty, heading, labelled, number, option, percent, slot } from "../dom.js";
import { bars } from "../widgets/bars.js";
import { heatMap } from "../widgets/heatmap.js";

const TOPICS_IN_THE_MAP = 20;
const TOPICS_LISTED = 60;

export async function topicsView(model) {
  const features = (await model.get("features")).toSorted(
    (a, b) => isUnreadable(model, a) - isUnreadable(model, b) || b.strength - a.strength,
  );
  if (!features.length)
    return empty("This model was fitted on ratings alone, so it has no topics.");
  const ofUsers = (feature) => feature.label === model.source_label;
  const rows = featureSelect("rows", features.filter(ofUsers));
  const columns = featureSelect(
    "columns",
    features.filter((each) => !ofUsers(each)),
  );
  const listed = featureSelect("feature", features);
  const [map, list] = [el("div"), el("div.topics")];
  const [showMap, showList] = [slot(map), slot(list)];

  async function drawMap(feature, other) {
    if (!feature || !other) return empty("Matching needs features of both users and items.");
    const matches = await model.get("matches", { feature, other, most: TOPICS_IN_THE_MAP });
    const link = (name) => (topic) =>
      changed({ rows: feature, columns: other, feature: name, topic });
    return heatMap(matches, link(feature), link(other));
  }

  /** The commonest topics, and the linked one however rare it is. */
  async function drawList(feature, topic) {
    const words = await model.get("topics", { feature, most: TOPICS_LISTED });
    if (topic && !words.some((word) => word.topic === +topic))
      words.push(...(await model.get("topics", { feature, topic })));
    return [...Map.groupBy(words, (word) => word.topic).values()].map(topicCard);
  }

  async function update() {
    const [feature, other, shown] = [rows, columns, listed].map(followAddress);
    const { topic } = state();
    showMap([feature, other], () => drawMap(feature, other));
    await showList([shown, topic], () => drawList(shown, topic));
    if (topic) list.querySelector(`[data-topic="${+topic}"]`)?.focus();
  }

  const hidden = !rows.length || !columns.length;
  const axes = el("div.controls", { hidden }, labelled("Rows", rows), labelled("Columns", columns));
  const which = el("div.controls", {}, labelled("Feature", listed));
  return el(
    "div.stack",
    { onstatechange: update },
    heading(`Topics of ${model.name}`, "Which kinds of user like which kinds of item."),
    card(
      "Matches",
      `The best matched topics of each feature, up to ${TOPICS_IN_THE_MAP}`,
      axes,
      map,
    ),
    card("Topics and their words", `The commonest first, up to ${TOPICS_LISTED}`, which, list),
  );
}

/** Topics of ids or of numbers, and those of another site's items, are hard to read. */
function isUnreadable({ source_label: source, target_label: target }, { feature, label, kind }) {
  const ofIds = [source, target].some((end) => feature.endsWith(end));
  return ofIds || kind === "number" || (label !== source && label !== target);
}

/** A choice of feature that is kept in the address under `name`. */
function featureSelect(name, features) {
  const onchange = (event) => go(changed({ [name]: event.target.value, topic: null }));
  const options = features.map(({ feature, topics }) =>
    option(feature, `${feature} (${number(topics)})`),
  );
  return el("select", { name, onchange }, options);
}

function followAddress(select) {
  const wanted = state()[select.name] ?? select.options[0]?.value;
  select.value = wanted;
  return wanted;
}

function topicCard(words) {
  const [{ topic, share, probability: highest }] = words;
  const likely = words.filter((word) => word.probability > highest / 100);
  const drawn = bars(likely.map((word) => word.probability));
  const line = ({ word, probability }, i) =>
    el("li", { title: `${word}: ${number(probability)}` }, el("span", {}, word), drawn[i]);
  const title = el("h3", {}, `Topic ${topic} `, el("span.quiet", {}, percent(share)));
  return el(
    "article.topic",
    { "data-topic": topic, tabindex: -1 },
    title,
    el("ul", {}, likely.map(line)),
  );
}
