// Bars on one scale. Negative values grow leftwards from a shared zero.

import { el } from "../dom.js";

/** A value above `ceiling` is drawn only that long, and fades out. */
export function bars(values, ceiling = Infinity) {
  const [low, high] = [Math.min(0, ...values), Math.min(ceiling, Math.max(0, ...values))];
  const share = (length) => `${(100 * length) / (high - low || 1)}%`;
  const bar = (value) =>
    el("span", {
      class: value < 0 ? "against" : value > ceiling && "cut",
      "--from": share(Math.min(0, value) - low),
      "--size": share(Math.abs(Math.min(value, ceiling))),
    });
  return values.map((value) => el("span.bar", { "aria-hidden": true }, bar(value)));
}
