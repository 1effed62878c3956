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

/** A part of the page that is drawn again only when its key changes. A late answer is dropped. */
export function slot(element) {
  let latest;
  return async (key, draw) => {
    const wanted = JSON.stringify(key);
    if (wanted === latest) return;
    latest = wanted;
    element.setAttribute("aria-busy", true);
    const content = await draw().catch(problem);
    if (wanted !== latest) return;
    element.replaceChildren(...[content].flat().filter(Boolean));
    element.removeAttribute("aria-busy");
  };
}

export const problem = (error) => el("p.problem", { role: "alert" }, error.message);

export const nothing = (text) => el("p.nothing", {}, text);

export function card(title, aside, ...content) {
  const head = el("header", {}, el("h2", {}, title), el("span.quiet", {}, aside));
  return el("section.card", { "aria-label": title }, head, ...content);
}

/** A name that is a bare number needs its label. */
export const titled = (label, name) => (/^\d+$/.test(name) ? `${label} ${name}` : name);

/** Counts and large values in full, others to about three figures. */
export function number(value, whole = Number.isInteger(value)) {
  if (value == null) return "";
  const size = Math.abs(value);
  const digits = whole || size >= 100 ? 0 : size >= 10 ? 1 : 3;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value.toLocaleString("en", options).replace("-", "−");
}
