// The form that narrows a list by neighbour or property, and the conditions now in force.

import { el } from "./dom.js";
import { go, link, place } from "./place.js";

const COMPARISONS = { "=": "is", "!=": "is not", "<=": "≤", ">=": "≥" };

export function filters(model) {
  const { neighbours, properties } = choices(model);
  const options = (entries) => entries.map(([value, text]) => el("option", { value }, text));
  const key = el(
    "select",
    { "aria-label": "Filter by", onchange: suggest },
    options([
      ...neighbours.map((label) => [quoted(label), label]),
      ...properties.map((p) => [p, p]),
    ]),
  );
  const comparison = el(
    "select",
    { "aria-label": "Comparison" },
    options(Object.entries(COMPARISONS)),
  );
  const value = el("input", {
    "aria-label": "Value",
    list: "values",
    required: true,
    autocomplete: "off",
    placeholder: "value",
    oninput: suggest,
    onfocus: suggest,
  });
  const values = el("datalist", { id: "values" });
  const chips = el("div.chips");

  async function suggest() {
    const [label, q] = [neighbours[key.selectedIndex], value.value];
    const found = label ? await model.ask("search", { label, q, n: 20 }).catch(() => []) : [];
    if (q === value.value)
      values.replaceChildren(...found.map(({ name }) => new Option(name, name)));
  }

  function add(event) {
    event.preventDefault();
    narrow([...new Set([...place().where, key.value + comparison.value + value.value])]);
    value.value = "";
  }

  function chip(condition) {
    const onclick = () => {
      narrow(place().where.filter((each) => each !== condition));
      key.focus();
    };
    return el(
      "button.chip",
      { type: "button", "aria-label": `Remove ${condition}`, onclick },
      condition,
      " ×",
    );
  }

  const form = el(
    "form.filters",
    { onsubmit: add },
    el("div.fields", {}, key, comparison, value, el("button", {}, "Filter")),
    values,
    chips,
  );
  form.hidden = !key.length;
  return { form, show: (where) => chips.replaceChildren(...where.map(chip)) };
}

const narrow = (where) => go(link({ where, target: null }));

const quoted = (label) => (/[<>=!]/.test(label) ? `\`${label}\`` : label);

/** What the targets can be filtered by: the broadest classes first, and the sources last. */
function choices({ schema, source_label: source, target_label: target }) {
  const ends = schema.relations.flatMap((relation) => [
    ...(relation.source === target ? [relation.target] : []),
    ...(relation.target === target ? [relation.source] : []),
  ]);
  const about = (label) => schema.labels.find((each) => each.label === label);
  const order = (a, b) => (a === source) - (b === source) || about(a).count - about(b).count;
  return {
    neighbours: [...new Set(ends)].sort(order),
    properties: about(target).properties.filter((name) => name !== "id" && name !== "name"),
  };
}
