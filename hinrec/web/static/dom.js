// Building the page. Strings only ever become text nodes, so no name can become markup.

const SVG = "http://www.w3.org/2000/svg";

/** `el("a.chip", {href}, "text")`: a tag with classes, then attributes and children. */
export function el(selector, attributes = {}, ...children) {
  return build((tag) => document.createElement(tag), selector, attributes, children);
}

export function svg(selector, attributes = {}, ...children) {
  return build((tag) => document.createElementNS(SVG, tag), selector, attributes, children);
}

function build(create, selector, attributes, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter((child) => child != null && child !== false));
  return element;
}

/** A part of the page that is redrawn only when its key changes, or after an error. */
export function slot(element) {
  let [latest, drawing] = [];

  async function redraw(wanted, draw) {
    element.setAttribute("aria-busy", true);
    let failed = false;
    const content = await draw().catch((error) => ((failed = true), problem(error)));
    if (wanted !== latest) return;
    if (failed) latest = undefined;
    replace(element, content);
    element.removeAttribute("aria-busy");
  }

  return (key, draw) => {
    const wanted = JSON.stringify(key);
    if (wanted !== latest) drawing = redraw((latest = wanted), draw);
    return drawing;
  };
}

/** Replace an element's content. The focus stays inside it, on the same `data-key` if possible. */
export function replace(element, content) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...[content].flat().filter(Boolean));
  if (!focused) return;
  const keyed = [...element.querySelectorAll("[data-key]")];
  const same = keyed.find((each) => each.dataset.key === focused.dataset.key);
  if (!same) element.tabIndex = -1;
  (same ?? element).focus({ preventScroll: true });
}

export const problem = (error) => el("p.problem", { role: "alert" }, error.message);

export const empty = (text) => el("p.empty", {}, text);

/** The top of a view, which also names the browser's tab. */
export function heading(title, subtitle, before = null, after = null) {
  document.title = `${title} · hinrec`;
  const lines = el("div.lines", {}, el("h1", {}, title), el("p.quiet", {}, subtitle));
  return el("header.heading", {}, before, lines, after);
}

export const labelled = (text, control) => el("label", {}, el("span.quiet", {}, text), control);

export const option = (value, text = value) => el("option", { value }, text);

export function card(title, aside, ...content) {
  const head = el("header", {}, el("h2", {}, title), el("span.quiet", {}, aside));
  return el("section.card", { "aria-label": title }, head, ...content);
}

/** A name that is a bare number needs its label. */
export const displayName = (label, name) => (/^\d+$/.test(name) ? `${label} ${name}` : name);

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** Counts and large values in full, others to about three figures. */
export function number(value, whole = Number.isInteger(value)) {
  if (value == null) return "";
  const size = Math.abs(value);
  const digits = whole || size >= 100 ? 0 : size >= 10 ? 1 : 3;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value.toLocaleString("en", options).replace("-", "−");
}
