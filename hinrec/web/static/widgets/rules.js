// The form for the rules that shape a list. They are kept in the address.

import { changed, go, state } from "../address.js";
import { el, option, problem, replace } from "../dom.js";

const COMPARISONS = { "=": "is", "!=": "is not", "<=": "≤", ">=": "≥" };

/** The rules in the address, as the fields of a request. */
export function currentRules() {
  return { where: state().where };
}

/** `check(rules)` rejects if the service refuses them. */
export function rulesForm(model, check) {
  const { neighbours, properties } = filterKeys(model);
  const keys = [
    ...neighbours.map((label) => option(quoted(label), label)),
    ...properties.map((name) => option(name)),
  ];
  const key = el("select", { "aria-label": "Filter by", onchange: suggest }, keys);
  const comparisons = Object.entries(COMPARISONS).map((pair) => option(...pair));
  const comparison = el("select", { "aria-label": "Comparison" }, comparisons);
  const value = el("input", {
    "aria-label": "Value",
    list: "values",
    required: true,
    autocomplete: "off",
    placeholder: "value",
    oninput: () => (error.replaceChildren(), suggest()),
    onfocus: suggest,
  });
  const [values, error, chips] = [el("datalist", { id: "values" }), el("div"), el("div.chips")];

  async function suggest() {
    const [label, q] = [neighbours[key.selectedIndex], value.value];
    const found = label ? await model.get("search", { label, q, n: 20 }).catch(() => []) : [];
    if (q === value.value) values.replaceChildren(...found.map(({ name }) => option(name)));
  }

  /** A refused condition stays in the field, to be corrected. One in the address is dropped. */
  async function add(event) {
    event.preventDefault();
    const where = [...new Set([key.value + comparison.value + value.value, ...state().where])];
    const results = await Promise.allSettled(where.map((each) => check({ where: [each] })));
    if (results[0].reason) return error.replaceChildren(problem(results[0].reason));
    value.value = "";
    apply({ where: where.filter((_, i) => !results[i].reason) });
  }

  function chip(condition) {
    const onclick = () => apply({ where: state().where.filter((each) => each !== condition) });
    const attributes = { type: "button", "aria-label": `Remove ${condition}`, onclick };
    return el("button.chip", attributes, condition, " ×");
  }

  function update() {
    error.replaceChildren();
    replace(chips, state().where.map(chip));
  }

  const fields = el("div.fields", {}, key, comparison, value, el("button", {}, "Filter"));
  const element = el(
    "form.rules",
    { onsubmit: add, hidden: !keys.length },
    fields,
    values,
    error,
    chips,
  );
  return { element, update };
}

const apply = (rules) => go(changed({ ...rules, target: null }));

const quoted = (label) => (/[<>=!]/.test(label) ? `\`${label}\`` : label);

/** What the targets can be filtered by: the labels with the fewest nodes first, the sources last. */
function filterKeys({ schema, source_label: source, target_label: target }) {
  const ends = schema.hops.filter((hop) => hop.start === target).map((hop) => hop.end);
  const info = (label) => schema.labels.find((each) => each.label === label);
  const order = (a, b) => (a === source) - (b === source) || info(a).count - info(b).count;
  return {
    neighbours: [...new Set(ends)].sort(order),
    properties: info(target).properties.filter((name) => name !== "id" && name !== "name"),
  };
}
