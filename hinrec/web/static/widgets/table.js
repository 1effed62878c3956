// Tables of records, and rows of headline figures.

import { el, number } from "../dom.js";
import { bars } from "./bars.js";

const WITH_BARS = /^(gain|weight|share|importance)/;

export function table(records, title) {
  const columns = Object.keys(records[0]).map((name) => column(name, records));
  const row = (cell) => el("tr", {}, columns.map(cell));
  const head = row((each) => each.head);
  const body = records.map((_, i) => row((each) => each.cells[i]));
  const element = el("table", {}, el("thead", {}, head), el("tbody", {}, body));
  return el("div.scroll", { tabindex: 0, role: "group", "aria-label": title }, element);
}

/** `figures` maps each caption to its value. */
export function headlineFigures(figures) {
  const entry = ([name, value]) => el("div", {}, el("dt.quiet", {}, name), el("dd", {}, value));
  return el("dl.figures", {}, Object.entries(figures).map(entry));
}

function column(name, records) {
  const values = records.map((record) => record[name]);
  const numeric = values.every((value) => value === null || typeof value === "number");
  const whole = values.every((value) => value === null || Number.isInteger(value));
  const drawn = numeric && WITH_BARS.test(name) ? bars(values) : null;
  const kind = numeric ? ".figure" : "";
  const cell = (value, i) => {
    const text = numeric ? number(value, whole) : value;
    return el(
      `td${kind}`,
      {},
      drawn && value !== null ? el("span.gauge", {}, drawn[i], text) : text,
    );
  };
  return {
    head: el(`th${kind}`, { scope: "col" }, name.replaceAll("_", " ")),
    cells: values.map(cell),
  };
}
