// Past matches, with their demos.

import { download, get } from "./api.js";
import { acting, bar, card, coloured, empty, h, minutes, moment, tag, weaponName } from "./dom.js";

const PAGE_LENGTH = 50;
const SAVE_MS = 60000;

/** Who won. @param {MatchReport} report @returns {HTMLElement} */
export function outcome({ team_scores: teams, players: [best] }) {
  if (teams) return h("span", {}, `Red ${teams.red} : ${teams.blue} Blue`);
  return best ? h("span", {}, coloured(best.name_raw), ` ${best.score}`) : h("span");
}

/** @param {Participant} player @returns {HTMLElement} */
function row({ name_raw, team, bot, left, score, kills, deaths, weapons }) {
  const used = Object.entries(weapons).sort((a, b) => b[1] - a[1]).map(([means, count]) => `${weaponName(means)} ${count}`);
  const name = h("td", {}, coloured(name_raw), bot && tag("bot"), left && tag("left"), h("small", {}, used.join(" · ")));
  return h("tr", { className: team }, name, ...[score, kills, deaths].map((it) => h("td", {}, String(it))));
}

/** @param {string} id @param {string} path @returns {HTMLElement} */
function demoButton(id, path) {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const save = acting(async () => {
    const href = await download(`matches/${id}/demos/${encodeURIComponent(name)}`);
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), SAVE_MS);
  });
  return h("button", { onclick: save }, `↓ ${name}`);
}

/** @param {MatchReport} report @returns {HTMLElement} */
function entry(report) {
  const facts = h("span", { className: "dim" }, `${moment(report.ended)} · ${minutes(report.seconds)} · ${report.kills} kills`);
  const head = h("tr", {}, ...["Player", "Score", "Kills", "Deaths"].map((it) => h("th", {}, it)));
  return h(
    "details",
    {},
    h("summary", {}, h("b", {}, report.map), outcome(report), facts, !report.completed && tag(report.warmup ? "warm-up" : "cut short")),
    h("table", {}, head, ...report.players.map(row)),
    report.demos.length > 0 && bar(...report.demos.map((path) => demoButton(report.id, path))),
  );
}

/** @returns {View} */
export function matchesView() {
  const [list, nothing] = [h("div"), empty("No match has ended yet.")];
  let [newest, oldest] = ["", ""];
  /** @param {MatchReport[]} page @returns {void} */
  const append = (page) => {
    list.append(...page.map(entry));
    [oldest, more.hidden] = [page.at(-1)?.id ?? oldest, page.length < PAGE_LENGTH];
  };
  const more = bar(h("button", { onclick: acting(async () => append(await get(`matches?before=${oldest}`))) }, "Older matches"));
  const refresh = async () => {
    /** @type {MatchReport[]} */
    const page = await get("matches");
    if (newest) list.prepend(...page.filter((it) => it.id > newest).map(entry));
    else append(page);
    newest = page[0]?.id ?? newest;
    nothing.hidden = newest !== "";
  };
  const root = card(bar(h("h2", {}, "Past matches")), list, nothing, more);
  /** @param {GameEvent} event */
  const hear = (event) => {
    if (event.type === "match_end" && !root.hidden) refresh().catch(() => {});
  };
  return { root, refresh, hear };
}
