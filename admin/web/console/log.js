// The server's log.

import { get } from "./api.js";
import { Lines, bar, card, coloured, field, h, timeOfDay } from "./dom.js";

/** @returns {View} */
export function logView() {
  const [lines, filter] = [new Lines("Log", "mono"), field("Filter the log", { type: "search" })];
  /** @param {HTMLElement} line */
  const sift = (line) => Object.assign(line, { hidden: !line.textContent.toLowerCase().includes(filter.value.toLowerCase()) });
  filter.oninput = () => lines.root.querySelectorAll("div").forEach(sift);
  let last = 0;
  const refresh = async () => {
    /** @type {LogLine[]} */
    const fresh = await get(`log?after=${last}`);
    for (const { id, time, level, text } of fresh.filter((line) => line.id > last)) {
      last = id;
      lines.add(sift(h("div", { className: level }, timeOfDay(time), coloured(text))));
    }
  };
  /** After a restart the lines are numbered from 1 again. @param {GameEvent} event */
  const hear = (event) => {
    if (event.type === "missed" && event.count === null) last = 0;
  };
  return { root: card(bar(filter), lines.root), refresh, hear, interval: 1000 };
}
