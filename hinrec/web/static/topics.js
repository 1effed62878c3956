// MFHLT's topics: a heat map of which match which, and each feature's topics with their words.

import { bars } from "./bars.js";
import { card, el, nothing, number, slot } from "./dom.js";
import { heatMap } from "./heatmap.js";
import { go, link, place } from "./place.js";

const TOPICS_IN_THE_MAP = 20;
const TOPICS_LISTED = 60;

export async function topicsView(model) {
  const features = (await model.ask("features")).toSorted(
    (a, b) => dullness(model, a) - dullness(model, b) || b.strength - a.strength,
  );
  document.title = `Topics of ${model.name} · hinrec`;
  if (!features.length)
    return nothing("This model was fitted on ratings alone, so it has no topics.");
  const rows = features.filter((each) => each.label === model.source_label);
  const columns = features.filter((each) => each.label !== model.source_label);
  const choosers = {
    rows: chooser("rows", "Rows", rows),
    columns: chooser("columns", "Columns", columns),
    feature: chooser("feature", "Feature", features),
  };
  const [map, list] = [el("div"), el("div.topics")];
  const [showMap, showList] = [slot(map), slot(list)];

  function update() {
    const [feature, other, listed] = Object.values(choosers).map((each) => each.follow());
    showMap([feature, other], async () => {
      if (!feature || !other) return nothing("Matching needs features of both users and items.");
      return heatMap(await model.ask("matches", { feature, other, most: TOPICS_IN_THE_MAP }));
    });
    showList([listed], async () =>
      topicCards(await model.ask("topics", { feature: listed, most: TOPICS_LISTED })),
    );
  }

  return el(
    "div.stack",
    { onmoved: update },
    el("h1", {}, `Topics of ${model.name}`),
    card(
      "Which match which",
      `The commonest topics of each, up to ${TOPICS_IN_THE_MAP}`,
      el(
        "div.choosers",
        { hidden: !rows.length || !columns.length },
        choosers.rows.element,
        choosers.columns.element,
      ),
      map,
    ),
    card(
      "Topics and their words",
      `The commonest first, up to ${TOPICS_LISTED}`,
      el("div.choosers", {}, choosers.feature.element),
      list,
    ),
  );
}

/** Words about the target's own two ends read best, and topics of mere ids worst. */
function dullness({ source_label: source, target_label: target }, { feature, label, kind }) {
  const ofIds = [source, target].some((end) => feature.endsWith(end));
  const elsewhere = label !== source && label !== target;
  return 4 * elsewhere + 2 * (ofIds || kind === "number") + (kind !== "words");
}

/** A choice of feature that is kept in the address under `key`. */
function chooser(key, title, features) {
  const select = el(
    "select",
    { onchange: () => go(link({ [key]: select.value })) },
    features.map(({ feature, topics }) => new Option(`${feature} (${number(topics)})`, feature)),
  );
  return {
    element: features.length > 0 && el("label", {}, el("span.quiet", {}, title), select),
    follow() {
      select.selectedIndex = Math.max(
        0,
        features.findIndex((each) => each.feature === place()[key]),
      );
      return select.value;
    },
  };
}

function topicCards(words) {
  return [...Map.groupBy(words, (word) => word.topic).values()].map((all) => {
    const own = all.filter((word) => word.probability > all[0].probability / 100);
    const drawn = bars(own.map((word) => word.probability));
    const line = ({ word, probability }, i) =>
      el("li", { title: `${word}: ${number(probability)}` }, el("span", {}, word), drawn[i]);
    return el(
      "article.topic",
      {},
      el(
        "h3",
        {},
        `Topic ${own[0].topic} `,
        el("span.quiet", {}, `${(100 * own[0].share).toFixed(1)}%`),
      ),
      el("ul", {}, own.map(line)),
    );
  });
}
