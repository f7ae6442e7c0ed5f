// Bans, filters and mutes.

import { get, send } from "./api.js";
import { acting, bar, card, confirmed, durations, empty, field, fill, h, moment, tag } from "./dom.js";

/** An imported list can have many thousands. The search finds the rest. */
const MAX_SHOWN = 300;

/** @returns {View} */
export function bansView() {
  const [list, filter] = [h("div", { id: "sanctions" }), field("Find a ban", { type: "search" })];
  /** @type {Sanction[]} */
  let entries = [];

  /** @param {string} method @param {string} path @param {object} [body] @returns {Promise<string>} */
  const change = async (method, path, body) => {
    /** @type {Done} */
    const { output } = await send(method, path, body);
    await refresh();
    return output;
  };
  /** @param {Sanction} entry @returns {HTMLElement} */
  const row = ({ id, kind, target, until, name, by, reason }) => {
    const lift = acting(async () => (await confirmed([`Lift the ${kind} ${target}?`], "Lift") ? change("DELETE", `bans/${id}`) : undefined));
    const notes = [until ? `until ${moment(until)}` : kind !== "filter" && "no end", by && `by ${by}`, reason];
    const about = [name && h("b", {}, h("bdi", {}, name), " "), h("span", { className: "mono" }, target), tag(kind)];
    return h("tr", {}, h("td", {}, ...about, h("small", {}, notes.filter(Boolean).join(" · "))), h("td", {}, h("button", { onclick: lift, ariaLabel: `Lift ${kind} ${target}` }, "Lift")));
  };
  const show = () => {
    const fitting = entries.filter((it) => Object.values(it).join(" ").toLowerCase().includes(filter.value.toLowerCase()));
    const more = fitting.length > MAX_SHOWN && empty(`and ${fitting.length - MAX_SHOWN} more`);
    fill(list, fitting.length > 0 ? h("table", {}, ...fitting.slice(0, MAX_SHOWN).map(row)) : empty("There are no bans, filters or mutes."), more);
  };
  filter.oninput = show;
  const refresh = async () => {
    entries = await get("bans");
    entries.reverse();
    show();
  };

  const [address, duration, reason] = [field("Address or network", { required: true }), durations(), field("Reason", { maxLength: 200 })];
  const ban = acting(async () => {
    const said = await change("POST", "bans", { address: address.value, duration: duration.value || undefined, reason: reason.value });
    address.value = reason.value = "";
    return said;
  });
  const form = h("form", { className: "bar", onsubmit: ban }, address, duration, reason, h("button", { className: "primary" }, "Ban"));
  return { root: h("div", { className: "stack" }, card(form), card(bar(filter), list)), refresh, interval: 15000 };
}
