// Does each job of the console in Chromium. q3ded/tests/process/admin/browser.rs starts the server,
// seats three players and runs this.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { chromium } from "playwright-core";

const [url, ownerToken, viewerToken, awkward] = process.argv.slice(2);
const reason = `<i>"; quit @everyone`;
const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
const problems = [];

async function open(options) {
  const page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(60000);
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("dialog", (dialog) => problems.push(`a dialog: ${dialog.message()}`));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && problems.push(message.text()));
  page.on("request", (request) => request.url().replace("blob:", "").startsWith(url) || problems.push(request.url()));
  await page.goto(url);
  await page.locator("#token:focus").waitFor();
  return page;
}

const sees = (page, text, within = "body") => page.locator(within).getByText(text).filter({ visible: true }).first().waitFor();

async function type(page, text) {
  await page.keyboard.type(text);
  await page.keyboard.press("Enter");
}

/** Reaches a control with the Tab key alone. */
async function tabTo(page, label) {
  for (let presses = 0; presses < 60; presses++) {
    if (await page.evaluate((it) => (document.activeElement.ariaLabel ?? document.activeElement.textContent) === it, label)) return;
    await page.keyboard.press("Tab");
  }
  assert.fail(`Tab does not lead to ${label}`);
}

async function goTo(page, tab) {
  assert.equal(await page.locator("#app :is(img[src=x], script, i)").count(), 0, "text was taken for markup");
  await page.getByRole("link", { name: tab }).click();
}

try {
  const page = await open({ viewport: { width: 1280, height: 800 } });

  // Signing in, and moderating, with the keyboard alone.
  await type(page, "wrong");
  await sees(page, "That token is not known.");
  await type(page, ownerToken);
  await sees(page, awkward, "#players");
  assert.equal(await page.locator("#hostname").textContent(), "<b>Pit");
  await sees(page, "<script>alert('x')</script> @everyone  quit", ".feed");
  await tabTo(page, `Mute ${awkward}`);
  await page.keyboard.press("Enter");
  await tabTo(page, "Reason");
  await type(page, reason);
  await sees(page, `Muted ${awkward} (slot 0) for 10m`, "#toasts");
  await page.locator("#players .tag", { hasText: "muted" }).waitFor();
  await tabTo(page, `Unmute ${awkward}`);
  await page.keyboard.press("Enter");
  await sees(page, `Unmuted ${awkward}`, "#toasts");
  await tabTo(page, "Kick Kicked");
  await page.keyboard.press("Enter");
  await type(page, reason);
  await sees(page, `Kicked was kicked: ${reason}`, ".feed");
  await tabTo(page, "Say to everyone");
  await type(page, reason);
  await sees(page, `owner: say ${reason}`, ".feed");
  await page.getByRole("img", { name: /^Players: \d/ }).waitFor();
  await page.getByRole("img", { name: /^Frame time: \d/ }).waitFor();

  // Bans.
  await page.getByRole("button", { name: "Ban Banned" }).click();
  await page.getByRole("dialog").getByRole("combobox").selectOption("1h");
  await page.getByRole("dialog").getByRole("textbox").fill(reason);
  await page.getByRole("dialog").getByRole("button", { name: "Ban" }).click();
  await sees(page, "Banned Banned (slot 2) at 127.0.0.1/32 for 1h", "#toasts");
  await goTo(page, "Bans");
  await sees(page, `by owner · ${reason}`, "#sanctions");
  await page.getByLabel("Address or network").fill("192.0.2.0/24");
  await page.keyboard.press("Enter");
  for (const target of ["192.0.2.0/24", "127.0.0.1/32"]) {
    await page.getByRole("button", { name: `Lift ban ${target}` }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Lift" }).click();
    await sees(page, `Lifted the ban ${target}`, "#toasts");
  }
  await sees(page, "There are no bans");

  // The console, reached by its key.
  await page.keyboard.press("5");
  await tabTo(page, "Command");
  await page.keyboard.type("dumpu");
  await page.keyboard.press("Tab");
  await page.waitForFunction(() => document.activeElement.value === "dumpuser ");
  await type(page, "0");
  await sees(page, awkward, "[aria-label='Console output']");
  await page.keyboard.press("ArrowUp");
  assert.equal(await page.getByLabel("Command").inputValue(), "dumpuser 0");

  await goTo(page, "Log");
  await page.getByLabel("Filter the log").fill("alert");
  await sees(page, `say: ${awkward}: <script>`, "[aria-label=Log]");
  assert.equal(await page.locator("[aria-label=Log] > div:visible", { hasNotText: "alert" }).count(), 0);

  await goTo(page, "Settings");
  await page.getByLabel("Find a setting").fill("Owner's token");
  await sees(page, "Gives full rights over the API");
  assert.equal(await page.getByLabel("sv_adminToken", { exact: true }).inputValue(), "");
  await page.getByLabel("Find a setting").fill("timelimit");
  await page.getByLabel("timelimit", { exact: true }).fill("17");
  await page.keyboard.press("Enter");
  await sees(page, "17 min", "header");

  await goTo(page, "Maps");
  await page.getByLabel("Find a map").fill("oa_dm2");
  await page.waitForFunction(() => document.querySelector(".maps button:not([hidden]) img")?.naturalWidth > 0);
  await page.getByRole("button", { name: "oa_dm2" }).click();
  await page.getByRole("button", { name: "Change map" }).click();
  await sees(page, "oa_dm2", "#facts");

  await goTo(page, "Matches");
  await page.locator("summary", { hasText: "oa_dm1" }).click();
  await sees(page, awkward, "details table");
  const [demo] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: /_00_img/ }).click()]);
  assert.ok(statSync(await demo.path()).size > 1000 && /\.dm_\d+$/.test(demo.suggestedFilename()));

  // On a phone, nothing is wider than the screen.
  await page.setViewportSize({ width: 360, height: 740 });
  for (const tab of ["Live", "Matches", "Maps", "Bans", "Console", "Log", "Settings"]) {
    await goTo(page, tab);
    await page.locator("a[aria-current]", { hasText: tab }).waitFor();
    const overflows = () => [...document.querySelectorAll("html, .card")].some((it) => it.scrollWidth > it.clientWidth + 1);
    assert.equal(await page.evaluate(overflows), false, tab);
  }
  await page.reload();
  await page.getByRole("button", { name: "Sign out" }).click();

  // A viewer gets no addresses and no actions.
  await page.locator("#token:focus").waitFor();
  await type(page, viewerToken);
  await sees(page, awkward, "#players");
  await sees(page, "A match began on oa_dm2", ".feed");
  assert.deepEqual(await page.locator("#tabs a").allTextContents(), ["Live", "Matches"]);
  assert.equal(await page.locator("#players button").count(), 0);
  assert.doesNotMatch(await page.locator("#app").textContent(), /127\.0\./);
  assert.deepEqual(problems, []);
} finally {
  await browser.close();
}
