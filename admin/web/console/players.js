// The scoreboard, with what can be done to each player.

import { get, send } from "./api.js";
import { acting, card, coloured, confirmed, durations, empty, field, fill, h, tag } from "./dom.js";

const TEAMS = ["free", "red", "blue", "spectator", "connecting"];
const [BAD_PING, BAD_LOSS] = [200, 0.03];
/** Events that come together lead to one refresh. */
const SETTLE_MS = 200;

/** @param {Player} player @param {string} verb @returns {Promise<string | void>} */
async function moderate({ slot, serial, name_raw }, verb) {
  const duration = verb === "Ban" || verb === "Mute" ? durations() : undefined;
  const reason = field("Reason", { maxLength: 200, placeholder: "The player is told this" });
  const fields = [duration && h("label", {}, "Duration", duration), h("label", {}, "Reason", reason)];
  if (verb !== "Unmute" && !(await confirmed([`${verb} `, coloured(name_raw), "?"], verb, ...fields))) return;
  const terms = { serial, duration: duration?.value || undefined, reason: reason.value };
  /** @type {Done} */
  const { output } = await send("POST", `players/${slot}/${verb.toLowerCase()}`, terms);
  return output;
}

/** A row stays for as long as its player does, so the keyboard's focus is not lost. */
class Row {
  /** @param {Player} player @param {boolean} canModerate */
  constructor(player, canModerate) {
    this.player = player;
    this.cells = [h("td"), h("td"), h("td"), h("td", { className: "wide" })];
    this.buttons = (canModerate ? [0, 1, 2] : []).map((index) => (
      h("button", { onclick: acting(() => moderate(this.player, this.verbs()[index])), disabled: index === 2 && player.bot })
    ));
    this.root = h("tr", {}, ...this.cells, canModerate && h("td", { className: "actions" }, ...this.buttons));
  }

  /** @returns {string[]} */
  verbs() {
    return [this.player.muted ? "Unmute" : "Mute", "Kick", "Ban"];
  }

  /** @param {Player} player @returns {void} */
  show(player) {
    this.player = player;
    const [{ team, ping, loss }, [name, score, pingCell, lossCell]] = [player, this.cells];
    const isPlaying = team !== "spectator" && team !== "connecting";
    const tags = [player.bot && "bot", team !== "free" && team, player.muted && "muted"];
    this.root.className = team;
    fill(name, coloured(player.name_raw), ...tags.map((it) => it && tag(it)), player.address && h("small", {}, player.address));
    fill(score, isPlaying && h("b", {}, String(player.score)));
    fill(pingCell, ping !== null && h("span", { className: ping > BAD_PING ? "bad" : "dim" }, String(ping)));
    fill(lossCell, loss !== null && h("span", { className: loss > BAD_LOSS ? "bad" : "dim" }, `${Math.round(loss * 100)}%`));
    this.buttons.forEach((button, index) => {
      fill(button, this.verbs()[index]);
      button.ariaLabel = `${this.verbs()[index]} ${player.name}`;
    });
  }
}

/** @param {Role} role @returns {View} */
export function playersView(role) {
  const canModerate = role !== "viewer";
  const titles = [h("th", {}, "Players"), h("th", {}, "Score"), h("th", {}, "Ping"), h("th", { className: "wide" }, "Loss")];
  const [body, nobody] = [h("tbody"), empty("Nobody is playing.")];
  const head = h("thead", {}, h("tr", {}, ...titles, canModerate && h("th", { ariaLabel: "Actions" })));
  /** @type {Map<number, Row>} */
  let rows = new Map();
  let timer = 0;

  const refresh = async () => {
    /** @type {Player[]} */
    const players = await get("players");
    players.sort((a, b) => TEAMS.indexOf(a.team) - TEAMS.indexOf(b.team) || b.score - a.score);
    const old = rows;
    rows = new Map(players.map((it) => [it.serial, old.get(it.serial) ?? new Row(it, canModerate)]));
    for (const [serial, row] of old) if (!rows.has(serial)) row.root.remove();
    for (const player of players) rows.get(player.serial)?.show(player);
    // Rows keep their places while someone aims at a button, or the wrong player could be hit.
    const isInUse = body.querySelector("button:hover, button:focus-visible");
    [...rows.values()].forEach(({ root }, index) => {
      if (!root.isConnected || (!isInUse && body.children[index] !== root)) body.insertBefore(root, body.children[index] ?? null);
    });
    nobody.hidden = players.length > 0;
  };
  /** @param {GameEvent} event */
  const hear = ({ type }) => {
    if (type === "kill" || type === "chat") return;
    clearTimeout(timer);
    timer = setTimeout(() => refresh().catch(() => {}), SETTLE_MS);
  };
  return { root: card(h("table", { id: "players" }, head, body), nobody), refresh, hear };
}
