"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
// Okabe and Ito's colours, which stay apart under every kind of colour blindness. Lines also differ in their dashes.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bd1f", "#8a8f98"];
const DASHES = ["", "7 4", "2 3", "8 3 2 3", "14 4", "14 3 2 3"];
const rounded = (value) => String(Number(value.toPrecision(6)));

function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS(tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function ticks([low, high], most, steps = []) {
  const least = (high - low) / most, power = 10 ** Math.floor(Math.log10(least));
  const step = (least > 1 && steps.find((each) => each >= least)) || [1, 2, 5, 10].find((n) => n * power >= least) * power;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}

// An axis has a `range`, and either `names` for its whole numbers or a `text` for any value.
function marksOf(axis, most) {
  if (!axis.names) return ticks(axis.range, most, axis.steps).map((value) => [value, (axis.text ?? rounded)(value)]);
  const every = Math.ceil(axis.names.length / most);
  return axis.names.map((name, index) => [index, name]).filter(([index]) => index % every === 0);
}

// Draws a title, axes and a legend. `paint(area, x, y)` draws the rest, with `x` and `y` turning values into pixels.
// `tell(x, y)` gives the lines that are shown under the pointer. `zoom(range)` hears of a drag, and null of a double click.
function chart(parent, { title, height, xAxis, yAxis, legend = [], paint, tell, zoom, left = 90 }) {
  const figure = add(parent, "figure", { class: "chart" });
  if (title) add(figure, "figcaption", {}, title);
  const root = add(figure, "svg", { height: height + (xAxis.title ? 46 : 28), role: "img", "aria-label": title ?? xAxis.title });
  const keys = add(figure, "div", { class: "legend", style: `max-height: ${height + 20}px` });
  for (const each of legend) {
    const key = add(keys, "button", { "aria-pressed": !each.hidden });
    const look = { d: "M0 5h24", stroke: each.colour, "stroke-width": each.filled ? 10 : 2, "stroke-dasharray": each.dash ?? "" };
    add(add(key, "svg", { width: 24, height: 10 }), "path", look);
    key.append(each.name);
    key.onclick = each.toggle;
  }
  const width = Math.max(root.getBoundingClientRect().width - left - 16, 40);
  const scale = ([from, to], size) => (value) => (value - from) / (to - from) * size;
  const x = scale(xAxis.range, width), y = scale(yAxis.names ? yAxis.range : [...yAxis.range].reverse(), height);
  const frame = add(root, "g", { transform: `translate(${left} 6)` });
  for (const [value, text] of marksOf(xAxis, Math.max(2, width / 110))) {
    if (!xAxis.names) add(frame, "path", { class: "grid", d: `M${x(value)} 0v${height}` });
    add(frame, "text", { x: x(value), y: height + 16, "text-anchor": "middle" }, text);
  }
  for (const [value, text] of marksOf(yAxis, height / (yAxis.names ? 13 : 30))) {
    if (!yAxis.names) add(frame, "path", { class: "grid", d: `M0 ${y(value)}h${width}` });
    const room = Math.floor(left / 6.6);
    add(frame, "text", { x: -6, y: y(value) + 4, "text-anchor": "end" }, text.length > room ? `…${text.slice(1 - room)}` : text);
  }
  if (xAxis.title) add(frame, "text", { x: width / 2, y: height + 36, "text-anchor": "middle" }, xAxis.title);
  paint(add(frame, "svg", { width, height: height + 1, class: "area" }), x, y);

  const pointer = add(frame, "rect", { class: "pointer", width, height }), picked = add(frame, "rect", { class: "picked", height });
  const tip = add(figure, "div", { class: "tip", hidden: "" });
  const at = (event) => Math.min(Math.max(event.clientX - pointer.getBoundingClientRect().left, 0), width);
  const value = ([from, to], share) => from + share * (to - from);
  let began = null;
  pointer.onpointermove = (event) => {
    const now = at(event), down = (event.clientY - pointer.getBoundingClientRect().top) / height;
    picked.setAttribute("x", Math.min(began ?? now, now));
    picked.setAttribute("width", Math.abs(now - (began ?? now)) || 1);
    tip.textContent = tell(value(xAxis.range, now / width), value(yAxis.range, yAxis.names ? down : 1 - down)).join("\n");
    tip.hidden = !tip.textContent;
    tip.style.left = `${left + now + (now > width / 2 ? -12 - tip.offsetWidth : 12)}px`;
  };
  pointer.onpointerleave = () => { tip.hidden = true; picked.setAttribute("width", 0); };
  if (!zoom) return;
  pointer.onpointerdown = (event) => { began = at(event); pointer.setPointerCapture(event.pointerId); };
  pointer.onpointerup = (event) => {
    const ends = [began ?? at(event), at(event)].sort((a, b) => a - b), range = ends.map((end) => value(xAxis.range, end / width));
    began = null;
    if (ends[1] - ends[0] > 4 && range[1] - range[0] > 0.001) zoom(range);
  };
  pointer.ondblclick = () => zoom(null);
}

// Draws into an element now, when the window changes its size, and when `draw` calls the function that it is given.
function drawn(id, draw) {
  const parent = document.getElementById(id), state = { hidden: new Set(), range: null };
  const again = () => {
    parent.style.minHeight = `${parent.offsetHeight}px`;
    parent.replaceChildren();
    draw(parent, state, (changes) => { Object.assign(state, changes); again(); });
    parent.style.minHeight = "";
  };
  again();
  addEventListener("resize", again);
}

// Lets the legend hide each series, wherever one of that name is drawn.
const switchable = (series, state, change) => series.map((each) => ({
  ...each,
  hidden: state.hidden.has(each.name),
  toggle: () => { state.hidden.delete(each.name) || state.hidden.add(each.name); change({}); },
}));

// Each series has `x` and `y`, with null for no value. Those that are `filled` are stacked, and share their `x`.
function lines(series) {
  let below = [];
  const shown = series.filter((each) => !each.hidden).map((each) => {
    if (!each.filled) return { ...each, top: each.y };
    const base = below;
    below = each.y.map((value, index) => value + (base[index] ?? 0));
    return { ...each, base, top: below };
  });
  const paint = (area, x, y) => shown.forEach((each) => {
    const joined = (index) => index && each.top[index - 1] !== null;
    let d = each.top.map((value, index) => value === null ? "" :
      `${joined(index) ? (each.steps ? "H" : "L") : "M"}${x(each.x[index])}${joined(index) && each.steps ? "V" : " "}${y(value)}h0`).join("");
    if (each.filled) d += each.x.map((t, index) => `L${x(t)} ${y(each.base[index] ?? 0)}`).reverse().join("");
    const look = each.filled ? { fill: each.colour, "fill-opacity": 0.75 } : { fill: "none", stroke: each.colour, "stroke-dasharray": each.dash ?? "" };
    add(area, "path", { class: "series", d, ...look });
    const crosses = each.x.map((t, index) => each.crosses?.[index] ? `M${x(t) - 4} ${y(each.y[index] ?? 0) - 4}l8 8m0 -8l-8 8` : "");
    if (each.crosses) add(area, "path", { class: "series", d: crosses.join(""), stroke: each.colour });
  });
  const highest = shown.reduce((most, each) => each.top.reduce((a, b) => Math.max(a, b), most), 0);
  return { shown, paint, legend: series, yAxis: { range: [0, 1.04 * highest || 1] } };
}

const nearest = (values, to) => values.reduce((best, each, index) => Math.abs(each - to) < Math.abs(values[best] - to) ? index : best, 0);

// A bar for each name. Each part has a value for each of them.
function bars(parent, { names, parts, unit, about = () => [], ...more }) {
  const before = (row, count) => parts.slice(0, count).reduce((sum, part) => sum + part.values[row], 0);
  chart(parent, {
    height: 22 * names.length, left: 200, legend: parts, ...more,
    xAxis: { range: [0, Math.max(...names.map((_, row) => before(row))) || 1], ...more.xAxis },
    yAxis: { names, range: [-0.5, names.length - 0.5] },
    paint: (area, x, y) => parts.forEach((part, index) => part.values.forEach((value, row) =>
      add(area, "rect", { class: "series", x: x(before(row, index)), y: y(row) - 8, width: x(value), height: 16, fill: part.colour }))),
    tell: (_, down) => {
      const row = Math.min(Math.max(Math.round(down), 0), names.length - 1);
      return [names[row], ...about(row), ...parts.filter((part) => part.values[row]).map((part) => `${part.name}: ${part.values[row].toFixed(1)}${unit}`)];
    },
  });
}
