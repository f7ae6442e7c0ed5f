// Players and frame time over the last hour.

import { get } from "./api.js";
import { bar, card, fill, h } from "./dom.js";

const SAMPLE_SECONDS = 5;
const MAX_SAMPLES = 720;
const [WIDTH, HEIGHT] = [1000, 100];

/** @param {string} name @param {Record<string, string>} attributes @param {...Element} children @returns {Element} */
function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

/** @param {string} title @param {number[]} values @param {(value: number) => string} show @param {string} span @returns {HTMLElement} */
function graph(title, values, show, span) {
  const [peak, now] = [Math.max(...values), values.at(-1) ?? 0];
  const drawn = values.length > 1 ? values : [now, now];
  const points = drawn.map((value, at) => `${(at * WIDTH) / (drawn.length - 1)},${HEIGHT - 1 - (value / (peak || 1)) * HEIGHT * 0.9}`).join(" ");
  const frame = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": `${title}: ${show(now)}` };
  return card(
    bar(h("h2", {}, title), h("b", {}, show(now))),
    svg("svg", frame, svg("path", { d: `M0,${HEIGHT} ${points} ${WIDTH},${HEIGHT}z` }), svg("polyline", { points })),
    bar(h("span", { className: "dim" }, span), h("span", { className: "dim" }, `peak ${show(peak)}`)),
  );
}

/** @returns {View} */
export function graphsView() {
  const root = h("div", { className: "graphs" });
  /** @type {Sample[]} */
  let samples = [];
  let asked = -Infinity;
  const refresh = async () => {
    if (performance.now() - asked < SAMPLE_SECONDS * 1000) return;
    asked = performance.now();
    samples = samples.concat(await get(`history?after=${samples.at(-1)?.time ?? 0}`)).slice(-MAX_SAMPLES);
    if (samples.length === 0) return;
    const span = `last ${Math.ceil((samples.length * SAMPLE_SECONDS) / 60)} min`;
    const late = samples.reduce((sum, it) => sum + it.late_frames, 0);
    fill(
      root,
      graph("Players", samples.map((it) => it.people + it.bots), String, span),
      graph("Frame time", samples.map((it) => it.frame_ms), (it) => `${it.toFixed(2)} ms`, `${span} · ${late} late`),
    );
  };
  return { root, refresh };
}
