// A search box with a list of matching nodes, after the ARIA combobox pattern.

import { displayName, el, number } from "../dom.js";

let count = 0;

/** `search(text)` gives nodes, and `choose(node)` receives the one that is picked. */
export function combobox(label, search, choose) {
  const id = `matches-${++count}`;
  let [found, active, pending] = [[], 0, null];
  const list = el("ul", {
    id,
    role: "listbox",
    "aria-label": "Matches",
    hidden: true,
    onmousedown: (event) => event.preventDefault(), // keep the focus, and so the list
  });
  const input = el("input", {
    type: "search",
    role: "combobox",
    placeholder: label,
    autocomplete: "off",
    maxlength: 1000,
    "aria-label": label,
    "aria-autocomplete": "list",
    "aria-expanded": "false",
    "aria-controls": id,
    oninput: () => (pending = suggest(input.value)),
    onblur: close,
    onkeydown: handleKey,
  });

  async function suggest(text) {
    let failure;
    const nodes = await search(text).catch((error) => ((failure = error.message), []));
    if (text !== input.value || document.activeElement !== input) return;
    found = nodes;
    const none = el("li.quiet", { role: "option" }, failure ?? "No name or id matches.");
    list.replaceChildren(...(found.length ? found.map(match) : [none]));
    list.hidden = false;
    input.ariaExpanded = true;
    activate(0);
  }

  function match(node, index) {
    const details = [node.label, node.id !== node.name && node.id, `${number(node.edges)} edges`];
    return el(
      "li",
      { id: `${id}-${index}`, role: "option", onclick: () => pick(node) },
      el("span.name", {}, node.label ? displayName(node.label, node.name) : node.name),
      el("span.quiet", {}, details.filter(Boolean).join(" · ")),
    );
  }

  async function handleKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && found.length) {
      event.preventDefault();
      activate((active + step + found.length) % found.length);
    } else if (event.key === "Escape") {
      close();
    } else if (event.key === "Enter" && !event.isComposing) {
      event.preventDefault();
      await pending;
      if (found.length) pick(found[active]);
    }
  }

  function activate(index) {
    active = index;
    found.forEach((_, each) => (list.children[each].ariaSelected = each === index));
    input.setAttribute("aria-activedescendant", found.length ? `${id}-${index}` : "");
  }

  function pick(node) {
    input.value = "";
    close();
    choose(node);
  }

  function close() {
    found = [];
    list.hidden = true;
    input.ariaExpanded = false;
    input.removeAttribute("aria-activedescendant");
  }

  return { element: el("div.search", {}, input, list), input };
}

/** A combobox for the nodes of one label. */
export function nodePicker(model, label, prompt, choose) {
  return combobox(prompt, (q) => model.get("search", { label, q, n: 8 }), choose).element;
}
