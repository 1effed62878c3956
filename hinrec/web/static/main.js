// The explorer's shell: which model and which view to show.

import { get, query } from "./api.js";
import { slot } from "./dom.js";
import { listsView, startView } from "./lists.js";
import { modelView } from "./model.js";
import { fresh, go, place } from "./place.js";
import { connectSearch } from "./search.js";
import { topicsView } from "./topics.js";

const HUES = [275, 58, 178, 352, 130, 232, 314, 92, 25, 154, 205, 296];

const $ = (selector) => document.querySelector(selector);
const showView = slot($("#view"));
let model;

/** The chosen model: its facts and schema, a way to ask it, and a hue per label. */
async function open(name) {
  const models = await get("models");
  const facts = models.find((each) => each.name === name) ?? models[0];
  const ask = (route, parameters) => get(route, { model: facts.name, ...parameters });
  const schema = await ask("schema");
  const labels = schema.labels.map((each) => each.label);
  const order = [...new Set([facts.source_label, facts.target_label, ...labels])];
  const hue = (label) => HUES[order.indexOf(label) % HUES.length];
  return { ...facts, asked: name, names: models.map((each) => each.name), schema, ask, hue };
}

function drawHeader(view) {
  const option = (name) => new Option(name, name, false, name === model.name);
  $("#models").replaceChildren(...model.names.map(option));
  $("#models").hidden = model.names.length < 2;
  $("#home").href = fresh({});
  $("#search").placeholder = $("#search").ariaLabel = `Find ${model.source_label} by name or id`;
  $("[data-view=topics]").hidden = !model.has_topics;
  for (const tab of document.querySelectorAll("[data-view]")) {
    tab.href = fresh({ view: tab.dataset.view, source: place().source });
    tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  }
  notify(model.problem && `The file has changed, but the earlier model serves: ${model.problem}`);
}

function notify(message) {
  $("#notice").textContent = message;
  $("#notice").hidden = !message;
}

async function show() {
  const { model: name, view = "lists", source } = place();
  if (!model || model.asked !== name) model = await open(name);
  drawHeader(view);
  const lists = source === undefined ? startView : listsView;
  const draw = { model: modelView, topics: topicsView }[view] ?? lists;
  await showView([model.name, view, source], () => draw(model, source));
  $("#view > *").dispatchEvent(new Event("moved"));
}

const showOrNotify = () => show().catch((error) => notify(error.message));

$("#models").onchange = (event) => go(query({ model: event.target.value, view: place().view }));
connectSearch((q) => model.ask("search", { q, n: 8 }));
addEventListener("hashchange", showOrNotify);
showOrNotify();
