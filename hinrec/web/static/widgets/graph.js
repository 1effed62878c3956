// Drawing a small graph that the service has laid out in the unit square.

import { el, svg, displayName } from "../dom.js";

const RADIUS = 11;
const NARROW = 460;
const ROW = 64;
const MAX_ROWS = 5;

/**
 * A `layered` graph runs left to right or, when narrow, top to bottom. `note(node)` is shown under
 * a node's name, and `choose(node)` is called when it is clicked.
 */
export function graph(drawing, options) {
  const { hue, title, layered = false } = options;
  const canvas = el("div.graph");
  let width;
  new ResizeObserver(() => {
    if (canvas.clientWidth === width || !canvas.isConnected) return;
    width = canvas.clientWidth;
    requestAnimationFrame(() => paint(canvas, drawing, frame(drawing, width, layered), options));
  }).observe(canvas);
  const labels = [...new Set(drawing.nodes.map((node) => node.label))];
  const key = labels.map((label) => el("span.key", { "--hue": hue(label) }, label));
  const caption = el("figcaption.quiet", {}, el("span", {}, title), layered && el("span", {}, key));
  return el("figure", {}, canvas, caption);
}

/** The size of the picture, the way from the unit square to pixels, and the room for a name. */
function frame({ nodes, edges }, width, layered) {
  if (!layered) {
    const flat = nodes.every((node) => node.y === 0.5);
    const span = flat ? 0 : Math.min(420, 120 + 36 * nodes.length);
    const at = ([x, y]) => [50 + x * (width - 100), 64 + y * span];
    return { width, height: span + 120, at, room: () => 100, axis: null };
  }
  const points = [...nodes.map(({ x, y }) => [x, y]), ...edges.flatMap((edge) => edge.via)];
  const layers = Map.groupBy(points, ([x]) => x);
  const fullest = Math.max(...[...layers.values()].map((layer) => layer.length));
  if (width < NARROW) {
    const [lane, span] = [width / fullest, 112 * (layers.size - 1)];
    const at = ([x, y]) => [lane / 2 + y * (width - lane), 24 + x * span];
    const room = (node) => (layers.get(node.x).length > 1 || node.y !== 0.5 ? lane : width / 2);
    return { width, height: span + 76, at, room, axis: 1 };
  }
  // One height for all, so that the parts below stay put when another is chosen.
  const [lane, span] = [Math.min(150, width / layers.size), ROW * (MAX_ROWS - 1)];
  const used = Math.min(span, 1.3 * ROW * (fullest - 1));
  const at = ([x, y]) => [lane / 2 + x * (width - lane), 24 + span / 2 + (y - 0.5) * used];
  return { width, height: span + 76, at, room: () => lane, axis: 0 };
}

function paint(canvas, { nodes, edges }, { width, height, room, at, axis }, { hue, note, choose }) {
  const centres = nodes.map(({ x, y }) => at([x, y]));
  const pair = (edge) => [edge.source, edge.target].sort().join();
  const bundles = Map.groupBy(edges, pair);
  const lines = edges.map((edge) => {
    const bundle = bundles.get(pair(edge));
    const [from, to] = [centres[edge.source], centres[edge.target]];
    const turn = bundle.indexOf(edge);
    if (from === to) return line(edge, loop(from, turn));
    if (edge.via.length) return line(edge, through([from, ...edge.via.map(at), to], axis));
    const bow = (turn - (bundle.length - 1) / 2) * (edge.source < edge.target ? 56 : -56);
    return line(edge, axis === null || bow ? arc(from, to, bow) : through([from, to], axis));
  });
  const markers = nodes.map((node, i) =>
    el(
      choose ? "div.node.choice" : "div.node",
      {
        "--x": `${centres[i][0]}px`,
        "--y": `${centres[i][1]}px`,
        "--room": `${room(node) - 4}px`,
        "--hue": hue(node.label),
        title: `${node.label}: ${node.name}`,
        onclick: () => choose?.(node),
      },
      el("span", {}, displayName(node.label, node.name)),
      note?.(node),
    ),
  );
  const sentence = (edge) => `${nodes[edge.source].name} ${edge.type} ${nodes[edge.target].name}`;
  const picture = { width, height, role: "img", "aria-label": edges.map(sentence).join("; ") };
  canvas.replaceChildren(svg("svg", picture, lines), ...markers);
  const taken = markers.flatMap((marker) => [...marker.children]);
  lines.forEach((group, i) => decorate(group, edges[i], taken));
}

const line = (edge, d) =>
  svg(
    "g",
    {},
    svg("title", {}, edge.type),
    svg(edge.learned ? "path.edge.learned" : "path.edge", { d }),
  );

/** Give a drawn line its arrowhead, and its type at the first place where no other text is. */
function decorate(group, edge, taken) {
  const path = group.querySelector("path");
  const length = path.getTotalLength();
  const [tip, tail] = [4, 11].map((gap) => path.getPointAtLength(length - RADIUS - gap));
  const angle = (Math.atan2(tip.y - tail.y, tip.x - tail.x) * 180) / Math.PI;
  const transform = `translate(${tip.x} ${tip.y}) rotate(${angle})`;
  if (!edge.undirected) group.append(svg("path.head", { d: "M0 0 -7 -3.5 -7 3.5z", transform }));
  for (const share of [0.5, 0.62, 0.38, 0.72, 0.28]) {
    const { x, y } = path.getPointAtLength(share * length);
    const text = group.appendChild(svg("text", { x, y }, edge.type));
    if (!taken.some((other) => overlap(text, other))) return taken.push(text);
    text.remove();
  }
}

function overlap(...elements) {
  const [a, b] = elements.map((element) => element.getBoundingClientRect());
  return a.left < b.right + 3 && b.left < a.right + 3 && a.top < b.bottom && b.top < a.bottom;
}

/** A smooth line that leaves and meets each point along the axis of the layers. */
function through(points, axis) {
  const pulled = (point, other) => point.with(axis, (point[axis] + other[axis]) / 2);
  const curves = points
    .slice(1)
    .map((to, i) => `C${pulled(points[i], to)} ${pulled(to, points[i])} ${to}`);
  return `M${points[0]}${curves.join("")}`;
}

function arc([x1, y1], [x2, y2], bow) {
  const scale = bow / (Math.hypot(x2 - x1, y2 - y1) || 1);
  const control = [(x1 + x2) / 2 + (y1 - y2) * scale, (y1 + y2) / 2 + (x2 - x1) * scale];
  return `M${x1},${y1}Q${control} ${x2},${y2}`;
}

function loop([x, y], turn) {
  const reach = 62 + 24 * turn;
  return `M${x},${y}c${-reach},${-reach} ${reach},${-reach} 0,0`;
}
