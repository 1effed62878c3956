// A user whom the model has not seen: like or dislike a few items, and watch the list change.

import { changed, go, state, targetLink } from "../address.js";
import { card, el, empty, heading, slot } from "../dom.js";
import { nodePicker } from "../widgets/combobox.js";
import { describe } from "../widgets/nodes.js";
import { recommendationColumns } from "../widgets/recommendations.js";
import { rowList } from "../widgets/rows.js";

const VISITOR = "the new user";
const SUGGESTED = 10;
const BUTTONS = { like: ["Like", "+"], dislike: ["Dislike", "−"] };

export async function newUserView(model) {
  const { target_hop: hop, rating_scale: scale } = model.schema;
  const top = heading("A new user", "Nothing is stored. The picks live in this page's address.");
  if (!hop)
    return el("div", {}, top, empty(`A new user cannot be given picks along ${model.target}.`));
  const opinions = scale ? ["like", "dislike"] : ["like"];
  const popular = await model.get("search", { label: model.target_label, n: SUGGESTED });
  const picks = el("div");
  const showPicks = slot(picks);

  /** A like is the highest rating of the scale, and a dislike the lowest. */
  function subject() {
    const { like, dislike } = state();
    const rated = [
      ...like.map((id) => [id, scale?.[1] ?? null]),
      ...dislike.map((id) => [id, scale?.[0] ?? null]),
    ];
    const profile = { [hop]: Object.fromEntries(rated) };
    return rated.length
      ? { source: VISITOR, new: [{ label: model.source_label, id: VISITOR, profile }] }
      : null;
  }

  const buttons = (id) => opinions.map((opinion) => opinionButton(id, opinion));

  async function drawPicks() {
    const { like, dislike } = state();
    const suggested = popular.map((node) => node.id);
    const searched = [...like, ...dislike].filter((id) => !suggested.includes(id));
    const ids = [...searched.toSorted(), ...suggested];
    const row = (lines, i) =>
      el("li", {}, el("a.row", { href: targetLink(ids[i]) }, lines), buttons(ids[i]));
    return rowList((await describe(model, model.target_label, ids)).map(row));
  }

  const prompt = `Find a ${model.target_label} to like`;
  const picker = nodePicker(model, model.target_label, prompt, ({ id }) => setOpinion(id, "like"));
  const columns = recommendationColumns(
    model,
    card("Picks", null, picker, picks),
    subject,
    buttons,
  );
  const update = () => (showPicks(subject(), drawPicks), columns.update());
  return el("div.new-user", { onstatechange: update }, top, columns.element);
}

function opinionButton(id, opinion) {
  const pressed = state()[opinion].includes(id);
  const [label, sign] = BUTTONS[opinion];
  const onclick = () => setOpinion(id, pressed ? null : opinion);
  const attributes = { title: label, "aria-label": label, "aria-pressed": String(pressed) };
  return el(
    `button.opinion.${opinion}`,
    { ...attributes, "data-key": opinion + id, onclick },
    sign,
  );
}

function setOpinion(id, opinion) {
  const lists = Object.keys(BUTTONS).map((name) => {
    const others = state()[name].filter((each) => each !== id);
    return [name, name === opinion ? [...others, id] : others];
  });
  go(changed({ ...Object.fromEntries(lists), target: null }));
}
