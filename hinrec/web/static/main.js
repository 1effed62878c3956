// The frame of the explorer: the header, notices, and which view of which model to show.

import { go, linkTo, sourceLink, state, targetLink } from "./address.js";
import { slot } from "./dom.js";
import { models, openModel, refreshModels } from "./models.js";
import { compareView } from "./views/compare.js";
import { itemView } from "./views/item.js";
import { metapathsView } from "./views/metapaths.js";
import { modelView } from "./views/model.js";
import { newUserView } from "./views/new-user.js";
import { startView } from "./views/start.js";
import { topicsView } from "./views/topics.js";
import { userView } from "./views/user.js";
import { combobox } from "./widgets/combobox.js";

const POLL_MILLISECONDS = 2000;
const VIEWS = new Map([
  ["lists", (model) => (state().source === undefined ? startView(model) : userView(model))],
  ["item", itemView],
  ["new", newUserView],
  ["compare", compareView],
  ["metapaths", metapathsView],
  ["model", modelView],
  ["topics", topicsView],
]);

const $ = (selector) => document.querySelector(selector);
const showView = slot($("#view"));
const search = combobox("Search", searchBothEnds, (node) => go(node.link));

async function searchBothEnds(q) {
  const model = await openModel(state().model);
  const ends = [
    [model.target_label, targetLink],
    [model.source_label, sourceLink],
  ].slice(model.source_label === model.target_label ? 1 : 0);
  const groups = ends.map(async ([label, link]) => {
    const nodes = await model.get("search", { label, q, n: 6 });
    return nodes.map((node) => ({ ...node, label, link: link(node.id) }));
  });
  const isExact = (node) => node.id === q || node.name.toLowerCase() === q.trim().toLowerCase();
  return (await Promise.all(groups)).flat().toSorted((a, b) => isExact(b) - isExact(a));
}

function drawHeader(info, view) {
  const option = ({ name }) => new Option(name, name, false, name === info?.name);
  $("#models").replaceChildren(...models.map(option));
  $("#models").value = info?.name ?? "";
  $("#models").hidden = Boolean(info) && models.length < 2;
  $("#home").href = info ? linkTo({}) : "#";
  const labels = new Set(info && [info.source_label, info.target_label]);
  search.input.placeholder = `Find a ${[...labels].join(" or ") || "node"}`;
  $("[data-view=topics]").hidden = !info?.has_topics;
  $("[data-view=compare]").hidden = models.length < 2;
  for (const tab of document.querySelectorAll("[data-view]")) {
    tab.href = linkTo({ view: tab.dataset.view, source: state().source });
    tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  }
}

const currentInfo = () => models.find(({ name }) => name === (state().model ?? models[0].name));

async function show() {
  const { model: name, view = "lists", source, item } = state();
  drawHeader(currentInfo(), view);
  await showView([models.map((each) => each.version), name, view, source, item], async () => {
    if (!VIEWS.has(view)) throw new Error(`There is no view called “${view}”.`);
    return VIEWS.get(view)(await openModel(name));
  });
  $("#view > *")?.dispatchEvent(new Event("statechange"));
}

function notify(selector, message) {
  if ($(selector).textContent !== message) $(selector).textContent = message;
}

/** Redraw the whole page when a model's file is replaced, so that it never mixes two models. */
async function checkModels() {
  try {
    const isFirst = !models.length;
    const replaced = await refreshModels();
    notify("#problem", problemText(currentInfo() ?? {}));
    if (replaced.length)
      notify(
        "#notice",
        `The file of ${replaced.join(" and ")} was replaced. The page now shows the new model.`,
      );
    if (isFirst || replaced.length) await show();
  } catch (error) {
    notify("#problem", error.message);
  }
}

function problemText({ problem, graph_problem: graphProblem, refit_due: refitDue }) {
  if (problem) return `The file has changed, but the earlier model serves: ${problem}`;
  if (graphProblem) return `The lists may be out of date: ${graphProblem}`;
  return refitDue ? "The graph has changed much since this model was fitted. Fit it again." : "";
}

/** Another model keeps the view and the user, if it has the same kind of users. */
function chooseModel(name) {
  const chosen = models.find((each) => each.name === name);
  const { view, source } = state();
  const keepsView = view !== "item" && (view !== "topics" || chosen.has_topics);
  const keepsSource = chosen.source_label === currentInfo()?.source_label;
  go(linkTo({ model: name, view: keepsView ? view : null, source: keepsSource ? source : null }));
}

$("#models").after(search.element);
$("#models").onchange = (event) => chooseModel(event.target.value);
search.input.ariaKeyShortcuts = "/";
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select")) return;
  event.preventDefault();
  search.input.focus();
});
addEventListener("hashchange", () => (notify("#notice", ""), show()));
addEventListener("modelchange", checkModels);
setInterval(() => document.hidden || checkModels(), POLL_MILLISECONDS);
checkModels();
