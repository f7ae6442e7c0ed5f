// Signing in, the header, and which tab is shown.

import { Refusal, follow, forgetToken, get, hasToken, signIn } from "./api.js";
import { bansView } from "./bans.js";
import { byId, coloured, fill, h, minutes, showPicture } from "./dom.js";
import { feedView } from "./feed.js";
import { graphsView } from "./graphs.js";
import { logView } from "./log.js";
import { mapsView } from "./maps.js";
import { matchesView } from "./matches.js";
import { playersView } from "./players.js";
import { settingsView } from "./settings.js";
import { terminalView } from "./terminal.js";

const ROLES = ["viewer", "moderator", "owner"];
const GAME_TYPES = ["Free for all", "Duel", "Single player", "Team deathmatch", "Capture the flag"];
const CAPTURE_THE_FLAG = 4;
const STATUS_MS = 4000;
const EVENTS_REPLAYED = 500;

/** @type {[string, Role, (role: Role) => View][]} */
const TABS = [
  ["Live", "viewer", liveView],
  ["Matches", "viewer", matchesView],
  ["Maps", "moderator", mapsView],
  ["Bans", "moderator", bansView],
  ["Console", "owner", terminalView],
  ["Log", "owner", logView],
  ["Settings", "owner", settingsView],
];

/** The latest status, and when it came. @type {[Status, number] | undefined} */
let latest;

/** @param {Role} role @returns {View} */
function liveView(role) {
  const [players, graphs, feed] = [playersView(role), graphsView(), feedView(role)];
  return {
    root: h("div", { className: "live" }, h("div", { className: "stack" }, players.root, graphs.root), feed.root),
    refresh: async () => void (await Promise.all([players.refresh?.(), graphs.refresh?.()])),
    interval: 2000,
    hear: (event) => [players, feed].forEach((view) => view.hear?.(event)),
  };
}

/** Shows whether `work` could reach the server. @param {Promise<unknown> | undefined} work @returns {Promise<void>} */
async function watchLink(work) {
  const isUp = await work?.then(() => true, () => false) ?? true;
  byId("link").className = isUp ? "" : "bad";
  fill(byId("link"), isUp ? "Live" : "Not answering");
}

/** @returns {void} */
function showClock() {
  if (!latest) return;
  const [{ state, clock_seconds, timelimit }, time] = latest;
  const seconds = clock_seconds + Math.min(performance.now() - time, 2 * STATUS_MS) / 1000;
  fill(byId("clock"), { idle: "No map", warmup: "Warm-up", intermission: "Match over", playing: minutes(seconds) }[state]);
  const hidden = state !== "playing" || timelimit <= 0;
  Object.assign(byId("progress"), { hidden, max: Math.max(1, timelimit * 60), value: seconds });
}

/** @returns {Promise<Status>} */
async function showStatus() {
  /** @type {Status} */
  const status = await get("status");
  const { map, team_scores: teams, uptime_seconds: uptime } = status;
  if (map && map !== latest?.[0].map) void showPicture(byId("shot"), map);
  latest = [status, performance.now()];
  document.title = `${status.people > 0 ? `(${status.people}) ` : ""}${status.hostname}`;
  fill(byId("hostname"), coloured(status.hostname_raw));
  const facts = [
    map,
    GAME_TYPES[status.gametype] ?? `Game type ${status.gametype}`,
    `${status.people + status.bots} / ${status.max_players} players`,
    status.game,
    teams && `Red ${teams.red} : ${teams.blue} Blue`,
    status.draining && "Draining",
  ];
  fill(byId("facts"), ...facts.map((fact) => fact && h("li", {}, fact)));
  const [limit, unit] = status.gametype >= CAPTURE_THE_FLAG ? [status.capturelimit, "captures"] : [status.fraglimit, "frags"];
  fill(byId("limit"), [status.timelimit > 0 && `${status.timelimit} min`, limit > 0 && `${limit} ${unit}`].filter(Boolean).join(" · "));
  fill(byId("about"), `q3ded ${status.version} · up ${Math.floor(uptime / 3600)} h ${Math.floor(uptime / 60) % 60} min · keys 1 to 7 change tabs`);
  showClock();
  return status;
}

/** @param {Me} me @returns {Promise<void>} */
async function start({ name, role }) {
  const status = await showStatus();
  const tabs = TABS.filter(([, needed]) => ROLES.indexOf(needed) <= ROLES.indexOf(role)).map(([title, , make]) => (
    { link: h("a", { href: `#${title.toLowerCase()}` }, title), view: make(role) }
  ));
  byId("tabs").append(...tabs.map((tab) => tab.link));
  byId("views").append(...tabs.map((tab) => tab.view.root));
  byId("sign-out").title = `Signed in as ${name} (${role})`;
  [byId("sign-in").hidden, byId("app").hidden] = [true, false];

  let timer = 0;
  const showTab = () => {
    const shown = tabs.find((tab) => tab.link.hash === location.hash) ?? tabs[0];
    for (const tab of tabs) [tab.view.root.hidden, tab.link.ariaCurrent] = [tab !== shown, tab === shown ? "page" : null];
    const refresh = () => document.hidden || watchLink(shown.view.refresh?.());
    clearInterval(timer);
    if (shown.view.interval) timer = setInterval(refresh, shown.view.interval);
    refresh();
  };
  showTab();
  addEventListener("hashchange", showTab);
  document.addEventListener("visibilitychange", showTab);
  addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof Element && event.target.closest("input, select, dialog");
    const link = tabs[Number(event.key) - 1]?.link;
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !link) return;
    link.focus();
    link.click();
  });
  addEventListener("token-refused", signOut);
  setInterval(() => watchLink(showStatus()), STATUS_MS);
  setInterval(showClock, 500);
  await follow(Math.max(0, status.last_event - EVENTS_REPLAYED), (event) => {
    for (const tab of tabs) tab.view.hear?.(event);
    if (event.type.startsWith("match_") && event.id > (latest?.[0].last_event ?? 0)) void watchLink(showStatus());
  });
}

/** Loading the page again leaves nothing of the server's in it. @returns {void} */
function signOut() {
  forgetToken();
  location.reload();
}

/** @param {Error} [problem] @returns {void} */
function askForToken(problem) {
  if (problem instanceof Refusal && problem.status === 401) forgetToken();
  byId("sign-in").hidden = false;
  fill(byId("sign-in-problem"), problem?.message);
  /** @type {HTMLInputElement} */ (byId("token")).select();
  byId("token").focus();
}

byId("sign-out").onclick = signOut;
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  const [token, remember] = /** @type {HTMLInputElement[]} */ ([byId("token"), byId("remember")]);
  byId("sign-in").hidden = true;
  signIn(token.value.trim(), remember.checked).then(start).catch(askForToken);
};
if (hasToken()) get("me").then(start).catch(askForToken);
else askForToken();
