// The server's console, with completion and a history.

import { send } from "./api.js";
import { Lines, acting, card, coloured, field, fill, h } from "./dom.js";

const MAX_HINTS = 40;
const HELP = "Tab completes, and the arrows go through the history. Try status, admin or help.";

/** @param {string[]} words @returns {string} */
function commonStart([first, ...rest]) {
  let length = first.length;
  for (const word of rest) while (!word.toLowerCase().startsWith(first.slice(0, length).toLowerCase())) length--;
  return first.slice(0, length);
}

/** @returns {View} */
export function terminalView() {
  const lines = new Lines("Console output", "mono");
  const [input, hints] = [field("Command", { className: "mono", autocapitalize: "off" }), h("p", { className: "hints dim mono" }, HELP)];
  /** It may hold passwords, so it is not stored. @type {string[]} */
  const history = [];
  let [place, completed] = [0, ""];

  const run = acting(async () => {
    const command = input.value.trim();
    if (!command) return;
    [place, input.value, completed] = [history.push(command), "", ""];
    fill(hints, HELP);
    lines.add(h("div", { className: "typed" }, `] ${command}`));
    /** @type {Done} */
    const { output } = await send("POST", "command", { command });
    lines.add(h("div", {}, ...output.split(/(?<=\n)/).map(coloured)));
  });
  const complete = acting(async () => {
    const command = (completed = input.value);
    /** @type {string[]} */
    const words = await send("POST", "complete", { command });
    if (input.value !== command) return;
    const start = command.lastIndexOf(" ") + 1;
    const word = words.length === 1 ? `${words[0]} ` : words.length > 1 ? commonStart(words) : "";
    if (word.length >= command.length - start) input.value = command.slice(0, start) + word;
    fill(hints, words.slice(0, MAX_HINTS).join("  ") + (words.length > MAX_HINTS ? "  …" : ""));
  });
  input.onkeydown = (event) => {
    // Where there is nothing more to complete, Tab moves on as usual.
    if (event.key === "Tab" && !event.shiftKey && input.value && input.value !== completed) return complete(event);
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    place = Math.max(0, Math.min(history.length, place + step));
    input.value = history[place] ?? "";
  };
  const buttons = [h("button", { type: "button", onclick: complete }, "Complete"), h("button", { className: "primary" }, "Run")];
  return { root: card(lines.root, h("form", { className: "bar", onsubmit: run }, input, ...buttons), hints) };
}
