// The search box: a combobox that "/" reaches from anywhere.

import { el, number } from "./dom.js";
import { fresh, go } from "./place.js";

const input = document.querySelector("#search");
const list = document.querySelector("#found");
let found = [];
let active = 0;
let pending;

export function connectSearch(search) {
  input.oninput = () => (pending = suggest(search, input.value));
  input.onblur = close;
  input.onkeydown = steer;
  list.onmousedown = (event) => event.preventDefault(); // keep the focus, and so the list
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    input.focus();
  });
}

async function suggest(search, text) {
  let failure;
  const answer = await search(text).catch((error) => ((failure = error.message), []));
  if (text !== input.value || document.activeElement !== input) return;
  found = answer;
  const none = el("li.quiet", { role: "option" }, failure ?? "No name or id matches.");
  list.replaceChildren(...(found.length ? found.map(option) : [none]));
  list.hidden = false;
  input.ariaExpanded = true;
  activate(0);
}

function option(node, index) {
  return el(
    "li",
    { id: `found-${index}`, role: "option", onclick: () => choose(node) },
    el("span.name", {}, node.name),
    el("span.quiet", {}, node.id !== node.name && `${node.id} · `, `${number(node.edges)} edges`),
  );
}

async function steer(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && found.length) {
    event.preventDefault();
    activate((active + step + found.length) % found.length);
  } else if (event.key === "Escape") {
    close();
  } else if (event.key === "Enter" && !event.isComposing) {
    await pending;
    if (found.length) choose(found[active]);
  }
}

function activate(index) {
  active = index;
  found.forEach((_, each) => (list.children[each].ariaSelected = each === index));
  input.setAttribute("aria-activedescendant", found.length ? `found-${index}` : "");
}

function choose(node) {
  input.value = "";
  close();
  go(fresh({ source: node.id }));
}

function close() {
  found = [];
  list.hidden = true;
  input.ariaExpanded = false;
  input.removeAttribute("aria-activedescendant");
}
