"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
// Okabe and Ito's colours, which stay apart under every kind of colour blindness. Lines also differ in their dashes.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bd1f", "#8a8f98"];
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash", "longdashdot"];
const ink = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
// Plotly reads some markup in its labels.
const plain = (text) => String(text).replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const axis = (more) => ({ gridcolor: ink("--line"), zerolinecolor: ink("--line"), automargin: true, ...more });
const caption = (text, x, y) => ({
  text: `<b>${text}</b>`, xref: `x${x} domain`, yref: `y${y} domain`, x: 0, y: 1, xanchor: "left", yanchor: "bottom",
  showarrow: false,
});
const layout = (height) => ({
  height, margin: { l: 60, r: 10, t: 40, b: 40 }, paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
  font: { color: ink("--ink"), family: "system-ui, sans-serif" }, annotations: [], shapes: [],
  hoverlabel: { bgcolor: ink("--card"), font: { color: ink("--ink") }, namelength: -1 },
});
const draw = (id, traces, page) => Plotly.react(id, traces, page, {
  responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
});
function onTheme(paint) {
  paint();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
}
