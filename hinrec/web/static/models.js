// The served models, and a client for each that refuses answers from another version of its file.

import { request } from "./api.js";

const HUES = [275, 58, 178, 352, 130, 232, 314, 92, 25, 154, 205, 296];

const clients = new Map();

/** What `/models` said when it was last asked. */
export let models = [];

/** Ask again, and return the names of the models whose files were replaced meanwhile. */
export async function refreshModels() {
  const latest = await (await request("models")).json();
  const isReplaced = (now) =>
    models.some((was) => was.name === now.name && was.version !== now.version);
  const replaced = latest.filter(isReplaced).map((each) => each.name);
  replaced.forEach((name) => clients.delete(name));
  models = latest;
  return replaced;
}

/** The model of that name, or the first: its info and schema, `get`, `post`, and a hue per label. */
export async function openModel(name = models[0].name) {
  const info = models.find((each) => each.name === name);
  if (!info) {
    const served = models.map((each) => each.name).join(", ");
    throw new Error(`No model is called “${name}”. Served: ${served}.`);
  }
  if (clients.get(name)?.version !== info.version) clients.set(name, await connect(info));
  return clients.get(name);
}

async function connect(info) {
  function read(response) {
    if (response.headers.get("Model-Version") === info.version) return response.json();
    dispatchEvent(new Event("modelchange"));
    throw new Error(`Loading the new ${info.name}…`);
  }

  const get = (route, parameters) => request(route, { model: info.name, ...parameters }).then(read);
  const post = (route, body) => request(route, {}, { model: info.name, ...body }).then(read);
  const schema = await get("schema");
  const labels = schema.labels.map((each) => each.label);
  const order = [...new Set([info.source_label, info.target_label, ...labels])];
  return { ...info, schema, get, post, hue: (label) => HUES[order.indexOf(label) % HUES.length] };
}
