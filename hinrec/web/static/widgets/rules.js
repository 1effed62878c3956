// The form for the rules that shape a list. They are kept in the address.

import { changed, go, state } from "../address.js";
import { el, labelled, option, problem, replace } from "../dom.js";

const COMPARISONS = { "=": "is", "!=": "is not", " in ": "in", "<=": "≤", ">=": "≥" };
const BOOST = 3;
const SHARES = { diversity: "Diversity", new_share: "Share of new" };
const LISTED = {
  where: (condition) => condition,
  boost: (text) => `boost ${text}`,
  cap: (text) => `cap ${text}`,
  pin: (id) => `pin ${id}`,
  deny: (id) => `hide ${id}`,
  exclude_via: (type) => `not if ${type}`,
};

/** The rules in the address, as the fields of a request. */
export function currentRules() {
  const address = state();
  const lists = Object.keys(LISTED).filter((name) => address[name].length);
  const shares = Object.keys(SHARES).filter((name) => address[name]);
  return Object.fromEntries([...lists, ...shares].map((name) => [name, address[name]]));
}

/** `check(rules)` rejects if the service refuses them. */
export function rulesForm(model, check) {
  const keys = ruleKeys(model);
  const [error, chips] = [el("div"), el("div.chips")];
  const sliders = Object.keys(SHARES).map(slider);

  /** A refused rule stays in the form, to be corrected. A refused one in the address is dropped. */
  async function add(name, text, others = state()[name]) {
    const texts = [...new Set([text, ...others])];
    const results = await Promise.allSettled(texts.map((each) => check({ [name]: [each] })));
    if (results[0].reason) error.replaceChildren(problem(results[0].reason));
    else apply({ [name]: texts.filter((_, i) => !results[i].reason) });
    return !results[0].reason;
  }

  function update() {
    const address = state();
    error.replaceChildren();
    sliders.forEach((each) => (each.value = address[each.name] ?? 0));
    replace(
      chips,
      Object.keys(LISTED).flatMap((name) => address[name].map((text) => chip(name, text))),
    );
  }

  const arrangement = el(
    "div.arrangement",
    {},
    capField(keys.neighbours, add),
    sliders.map((each) => labelled(SHARES[each.name], each)),
    exclusionField(keys.otherRelations, add),
  );
  const more = el("details", {}, el("summary", {}, "More rules"), arrangement);
  const oninput = () => error.replaceChildren();
  return {
    element: el("div.rules", { oninput }, conditionForm(model, keys, add), more, error, chips),
    update,
  };
}

/** Buttons that pin one target to the top of the list, or hide it. */
export function targetRuleButtons(id) {
  const button = (name, text) => {
    const onclick = () => apply({ [name]: [...new Set([...state()[name], id])] });
    return el("button.chip", { onclick }, text);
  };
  return el(
    "div.similar",
    {},
    el("span.quiet", {}, "Try a rule"),
    button("pin", "Pin to the top"),
    button("deny", "Hide"),
  );
}

function conditionForm(model, { neighbours, properties }, add) {
  const keys = [
    ...neighbours.map((label) => option(quoted(label), label)),
    ...properties.map((name) => option(name)),
  ];
  const key = el("select", { "aria-label": "Filter by", onchange: suggest }, keys);
  const comparisons = Object.entries(COMPARISONS).map((pair) => option(...pair));
  const comparison = el("select", { "aria-label": "Comparison" }, comparisons);
  const values = el("datalist", { id: "values" });
  const value = el("input", {
    "aria-label": "Value",
    list: "values",
    required: true,
    autocomplete: "off",
    placeholder: "value",
    oninput: suggest,
    onfocus: suggest,
  });

  async function suggest() {
    const [label, q] = [neighbours[key.selectedIndex], value.value];
    const found = label ? await model.get("search", { label, q, n: 20 }).catch(() => []) : [];
    if (q === value.value) values.replaceChildren(...found.map(({ name }) => option(name)));
  }

  async function onsubmit(event) {
    event.preventDefault();
    const [name, condition] = [event.submitter.name, key.value + comparison.value + value.value];
    if (await add(name, name === "boost" ? `${condition}*${BOOST}` : condition)) value.value = "";
  }

  const buttons = [
    el("button", { name: "where" }, "Filter"),
    el("button", { name: "boost" }, "Boost"),
  ];
  return el(
    "form.fields",
    { onsubmit, hidden: !keys.length },
    key,
    comparison,
    value,
    buttons,
    values,
  );
}

function capField(labels, add) {
  const most = el("input", { type: "number", min: 1, value: 2, "aria-label": "Most entries" });
  const label = el(
    "select",
    { "aria-label": "Attribute to cap" },
    labels.map((each) => option(quoted(each), each)),
  );
  const onclick = () => {
    const prefix = `${label.value}=`;
    add(
      "cap",
      prefix + most.value,
      state().cap.filter((each) => !each.startsWith(prefix)),
    );
  };
  return (
    labels.length > 0 && labelled("At most", [most, "per", label, el("button", { onclick }, "Cap")])
  );
}

function exclusionField(types, add) {
  const type = el(
    "select",
    {},
    types.map((each) => option(each)),
  );
  const button = el("button", { onclick: () => add("exclude_via", type.value) }, "Leave out");
  return types.length > 0 && labelled("Already", [type, button]);
}

function slider(name) {
  const onchange = (event) => apply({ [name]: +event.target.value || null });
  return el("input", { type: "range", name, min: 0, max: 1, step: 0.1, onchange });
}

function chip(name, text) {
  const onclick = () => apply({ [name]: state()[name].filter((each) => each !== text) });
  const shown = LISTED[name](text);
  return el("button.chip", { "aria-label": `Remove ${shown}`, onclick }, shown, " ×");
}

const apply = (rules) => go(changed({ ...rules, target: null }));

const quoted = (label) => (/[<>=!]/.test(label) ? `\`${label}\`` : label);

/** What rules can name. The labels with the fewest nodes come first, and the sources last. */
function ruleKeys({ schema, source_label: source, target_label: target }) {
  const ends = schema.hops.filter((hop) => hop.start === target).map((hop) => hop.end);
  const joining = schema.hops.filter((hop) => hop.start === source && hop.end === target);
  const info = (label) => schema.labels.find((each) => each.label === label);
  const order = (a, b) => (a === source) - (b === source) || info(a).count - info(b).count;
  return {
    neighbours: [...new Set(ends)].sort(order),
    properties: info(target).properties.filter((name) => name !== "id" && name !== "name"),
    otherRelations: [
      ...new Set(joining.filter((hop) => hop.text !== schema.target_hop).map((hop) => hop.type)),
    ],
  };
}
