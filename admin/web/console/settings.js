// The settings, with their help.

import { get, send } from "./api.js";
import { acting, bar, card, empty, field, h, tag } from "./dom.js";

/** @param {Setting} setting @returns {HTMLInputElement | HTMLSelectElement} */
function control({ name, value, pending, choices, secret, read_only }) {
  const shown = pending ?? value;
  if (secret) {
    return field(name, { type: "password", autocomplete: "new-password", placeholder: shown ? "set, and not shown" : "not set", disabled: read_only });
  }
  if (!choices.includes(shown)) return field(name, { value: shown, placeholder: "", disabled: read_only });
  return h("select", { ariaLabel: name, disabled: read_only }, ...choices.map((it) => h("option", { selected: it === shown }, it)));
}

/** @param {Setting} setting @returns {HTMLFormElement} */
function row(setting) {
  const [input, { name, label, help, allowed }] = [control(setting), setting];
  const notes = [help, allowed && `Allowed: ${allowed}.`, setting.default && `Default: ${setting.default}`];
  const save = acting(async () => {
    /** @type {Setting} */
    const saved = await send("PUT", `settings/${encodeURIComponent(name)}`, { value: input.value });
    const fresh = row(saved);
    form.replaceWith(fresh);
    fresh.querySelector("button")?.focus();
    return saved.pending === null ? `${name} is now "${saved.value}"` : `${name} will be "${saved.pending}" after a restart of the map`;
  });
  const form = h(
    "form",
    { className: "setting", onsubmit: save },
    h("div", {}, h("b", { className: "mono" }, name), label && ` ${label}`, setting.pending !== null && tag(`still ${setting.value}`), h("p", {}, notes.filter(Boolean).join(" "))),
    h("div", {}, input, !setting.read_only && h("button", { ariaLabel: `Save ${name}` }, "Save")),
  );
  return form;
}

/** @returns {View} */
export function settingsView() {
  const [list, filter, nothing] = [h("div"), field("Find a setting", { type: "search" }), empty("No setting fits.")];
  const sift = () => {
    const forms = [...list.querySelectorAll("form")];
    for (const form of forms) form.hidden = !form.firstChild?.textContent?.toLowerCase().includes(filter.value.toLowerCase());
    nothing.hidden = forms.some((form) => !form.hidden);
  };
  filter.oninput = sift;
  const refresh = async () => {
    /** @type {Setting[]} */
    const settings = await get("settings");
    // Someone who went to copy a value from another window comes back to what was typed.
    if (list.contains(document.activeElement)) return;
    const rank = (/** @type {Setting} */ it) => (it.read_only ? 2 : it.label ? 0 : 1);
    list.replaceChildren(...settings.sort((a, b) => rank(a) - rank(b)).map(row));
    sift();
  };
  return { root: card(bar(filter), list, nothing), refresh };
}
