// Chat, and all else that happens, as it happens.

import { send } from "./api.js";
import { Lines, acting, bar, card, coloured, field, h, timeOfDay, weaponName } from "./dom.js";
import { outcome } from "./matches.js";

/** @param {Who} player @returns {HTMLElement} */
const who = (player) => h("b", {}, coloured(player.name_raw));

/** @param {GameEvent} event @returns {Child[]} */
function describe(event) {
  switch (event.type) {
    case "join": return [who(event.player), " joined", event.address && ` from ${event.address}`];
    case "leave": return [who(event.player), " ", event.reason || "left"];
    case "rename": return [h("bdi", {}, event.old_name), " is now ", who(event.player)];
    case "team": return [who(event.player), { spectator: " is watching", free: " is playing" }[String(event.team)] ?? ` joined the ${event.team} team`];
    case "chat": return [event.team_only && "(team) ", who(event.player), ": ", h("bdi", {}, event.text)];
    case "kill": {
      const { killer, victim } = event;
      const story = killer && killer.serial !== victim.serial ? [who(killer), " killed ", who(victim)] : [who(victim), " died"];
      return [...story, ` · ${weaponName(event.weapon)}`];
    }
    case "match_start": return [`A match began on ${event.map}`];
    case "match_end": return [`${event.report.map} ${event.report.completed ? "ended" : "was cut short"} `, outcome(event.report)];
    case "admin": return [[`${event.by}:`, event.action, event.player ?? event.address, event.detail].filter(Boolean).join(" ")];
    case "missed": return [event.count === null ? "The server has started again." : `${event.count} events were missed.`];
  }
}

/** @param {Role} role @returns {View} */
export function feedView(role) {
  const lines = new Lines("Chat and events", "feed");
  const kills = h("input", { type: "checkbox", checked: true, onchange: () => lines.root.classList.toggle("quiet", !kills.checked) });
  const text = field("Say to everyone", { maxLength: 140, required: true });
  const say = acting(async () => {
    await send("POST", "say", { text: text.value });
    text.value = "";
  });
  return {
    root: card(
      bar(h("h2", {}, "Chat and events"), h("label", { className: "check dim" }, kills, "Kills")),
      lines.root,
      role === "owner" && h("form", { className: "bar", onsubmit: say }, text, h("button", {}, "Say")),
    ),
    hear: (event) => lines.add(h("div", { className: event.type }, timeOfDay(event.time), ...describe(event))),
  };
}
