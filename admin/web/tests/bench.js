// Measures what the API costs with 32 players, on Linux. It needs release builds of q3ded and q3load,
// and what scripts/test installs.
//
//   node admin/web/tests/bench.js cost    CPU with the port off and in use, and the events' delay
//   node admin/web/tests/bench.js away    what a subscriber gets after 60 s away

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const [GAME_PORT, ADMIN_PORT, TOKEN] = [27982, 27983, "a-token-for-the-benchmark"];
const [PLAYERS, SUBSCRIBERS, ROUNDS, SECONDS] = [32, 20, 3, 10];
const programs = new URL("../../../target/release/", import.meta.url).pathname;

/** Runs `work` on a server that is full of players. @template T @param {boolean} hasPort @param {(pid: number) => Promise<T>} work @returns {Promise<T>} */
async function withServer(hasPort, work) {
  const home = mkdtempSync(`${tmpdir()}/q3bench`);
  const settings = {
    fs_basepath: "/usr/lib/openarena-server", fs_homepath: home, dedicated: 1, net_ip: "127.0.0.1", net_port: GAME_PORT,
    sv_pure: 0, sv_fps: 40, sv_maxclients: PLAYERS, fraglimit: 0, bot_enable: 0, sv_adminToken: TOKEN, sv_adminPort: hasPort ? ADMIN_PORT : 0,
  };
  const commands = Object.entries(settings).flatMap(([name, value]) => ["+set", name, String(value)]);
  const server = spawn(`${programs}q3ded`, [...commands, "+map", "wrackdm17"], { stdio: ["pipe", "ignore", "pipe"] });
  const options = ["--clients", PLAYERS, "--format", "openarena", "--join-interval-ms", 1, "--seconds", 100].map(String);
  const load = spawn(`${programs}q3load`, [`127.0.0.1:${GAME_PORT}`, ...options], { stdio: ["ignore", "ignore", "inherit"] });
  try {
    let entered = 0;
    await new Promise((resolve, reject) => {
      createInterface(server.stderr).on("line", (line) => line.startsWith("ClientBegin") && ++entered === PLAYERS && resolve(0));
      load.on("exit", () => reject(new Error("the players did not join")));
    });
    return await work(Number(server.pid));
  } finally {
    for (const child of [load, server]) child.kill();
    await once(server, "exit");
    rmSync(home, { recursive: true });
  }
}

/** @param {number} pid @returns {Promise<number>} The share of a core that all its threads take, in percent. */
async function cpu(pid) {
  const nanoseconds = () => readdirSync(`/proc/${pid}/task`)
    .reduce((sum, task) => sum + parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8")), 0);
  await sleep(1500);
  const before = nanoseconds();
  await sleep(SECONDS * 1000);
  return (nanoseconds() - before) / SECONDS / 1e7;
}

/** @param {string} last @param {(event: GameEvent) => void} hear @returns {import("node:http").ClientRequest} */
function subscribe(last, hear) {
  const headers = { authorization: `Bearer ${TOKEN}`, "last-event-id": last };
  return get(`http://127.0.0.1:${ADMIN_PORT}/api/v1/events`, { headers }, (answer) => {
    createInterface(answer).on("error", () => {}).on("line", (line) => line.startsWith("data: ") && hear(JSON.parse(line.slice(6))));
  }).on("error", () => {});
}

/** @returns {Promise<void>} */
async function cost() {
  const browser = await chromium.launch({
    executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
  /** @type {number[]} */
  const delays = [];
  for (let round = 1; round <= ROUNDS; round++) {
    const off = await withServer(false, cpu);
    const earlier = delays.length;
    const on = await withServer(true, async (pid) => {
      const page = await browser.newPage();
      await page.goto(`http://127.0.0.1:${ADMIN_PORT}/`);
      await page.getByLabel("Token").fill(TOKEN);
      await page.keyboard.press("Enter");
      await page.locator("#players td").first().waitFor();
      for (let count = 0; count < SUBSCRIBERS; count++) subscribe("", (event) => delays.push(Date.now() - Date.parse(event.time)));
      return cpu(pid).finally(() => page.close());
    });
    const events = (delays.length - earlier) / SUBSCRIBERS;
    console.log(`% of a core: off ${off.toFixed(2)}, on ${on.toFixed(2)}, ${((on / off - 1) * 100).toFixed(1)}% more; ${events} events`);
  }
  delays.sort((a, b) => a - b);
  console.log(`delay in ms: median ${delays[delays.length >> 1]}, worst ${delays.at(-1)}`);
  await browser.close();
}

/** @returns {Promise<void>} */
async function away() {
  /** @type {[GameEvent[], GameEvent[]]} */
  const [stayed, left] = [[], []];
  subscribe("0", (event) => stayed.push(event));
  const first = subscribe("0", (event) => left.push(event));
  await sleep(1000);
  first.destroy();
  await sleep(60000);
  const [had, due] = [left.length, stayed.length];
  subscribe(String(left.at(-1)?.id), (event) => left.push(event));
  await sleep(1000);
  const lost = stayed.slice(0, due).filter((event, index) => JSON.stringify(event) !== JSON.stringify(left[index]));
  console.log(`${due - had} events in 60 s away, ${lost.length} lost`);
}

await (process.argv[2] === "away" ? withServer(true, away) : cost());
