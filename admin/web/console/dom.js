// Building the page. Text only ever becomes text nodes, so no name can be taken for markup.

import { download } from "./api.js";

const TOAST_MS = 6000;
const MAX_LINES = 1000;

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Partial<HTMLElementTagNameMap[T]>} [properties] @param {...Child} children
 * @returns {HTMLElementTagNameMap[T]}
 */
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/** @param {string} id @returns {HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Replaces the children only if they differ, which keeps a selection. @param {Element} parent @param {...Child} children @returns {void} */
export function fill(parent, ...children) {
  const fresh = [...h("div", {}, ...children).childNodes];
  const isSame = fresh.length === parent.childNodes.length && fresh.every((it, at) => it.isEqualNode(parent.childNodes[at]));
  if (!isSame) parent.replaceChildren(...fresh);
}

/** Text with the game's colour codes. The element keeps right-to-left marks within it. @param {string} raw @returns {HTMLElement} */
export function coloured(raw) {
  const [first, ...rest] = raw.split(/\^(?=[0-9A-Za-z])/);
  return h("bdi", {}, first, ...rest.map((it) => h("span", { className: `c${it.charCodeAt(0) % 8}` }, it.slice(1))));
}

/** @param {string} text @returns {HTMLElement} */
export const tag = (text) => h("span", { className: "tag" }, text);

/** @param {...Child} children @returns {HTMLElement} */
export const card = (...children) => h("section", { className: "card" }, ...children);

/** @param {...Child} children @returns {HTMLElement} */
export const bar = (...children) => h("div", { className: "bar" }, ...children);

/** @param {string} text @returns {HTMLElement} */
export const empty = (text) => h("p", { className: "empty" }, text);

/** @param {string} label @param {Partial<HTMLInputElement>} [more] @returns {HTMLInputElement} */
export const field = (label, more = {}) => h("input", { placeholder: label, ariaLabel: label, autocomplete: "off", spellcheck: false, ...more });

/** @param {string} iso @returns {HTMLElement} */
export const timeOfDay = (iso) => h("time", { dateTime: iso }, new Date(iso).toLocaleTimeString([], { hourCycle: "h23" }));

/** @param {string} iso @returns {string} */
export const moment = (iso) => new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @param {number} seconds @returns {string} */
export const minutes = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** @param {string} means @returns {string} */
export const weaponName = (means) => means.replace(/^MOD_/, "").replaceAll("_", " ").toLowerCase();

/** @param {string} text @param {boolean} [isBad] @returns {void} */
export function toast(text, isBad = false) {
  const note = byId("toasts").appendChild(h("p", { className: isBad ? "bad" : "" }, text));
  setTimeout(() => note.remove(), TOAST_MS);
}

/** A handler that does `work`, and shows what that says or why it failed. @param {() => Promise<string | void>} work @returns {(event: Event) => void} */
export const acting = (work) => (event) => {
  event.preventDefault();
  work().then((said) => said && toast(said), (problem) => toast(problem.message, true));
};

/** Asks for a confirmation. @param {Child[]} question @param {string} verb @param {...Child} fields @returns {Promise<boolean>} */
export function confirmed(question, verb, ...fields) {
  const buttons = bar(h("button", { className: "primary", value: "yes" }, verb), h("button", { value: "" }, "Cancel"));
  const dialog = h("dialog", { ariaLabel: verb }, h("form", { method: "dialog" }, h("h1", {}, ...question), ...fields, buttons));
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}

/** A choice of durations. The last has the value "". @returns {HTMLSelectElement} */
export function durations() {
  const choices = [["10m", "10 minutes"], ["1h", "1 hour"], ["1d", "1 day"], ["7d", "7 days"], ["30d", "30 days"], ["", "For good"]];
  return h("select", { ariaLabel: "Duration" }, ...choices.map(([value, text]) => h("option", { value }, text)));
}

/** A list that follows its end, unless the reader has scrolled back. */
export class Lines {
  #follows = true;
  #isScrollDue = false;

  /** @param {string} label @param {string} className */
  constructor(label, className) {
    const root = h("div", { className: `lines ${className}`, role: "log", ariaLabel: label, tabIndex: 0 });
    root.onscroll = () => (this.#follows = root.scrollHeight - root.scrollTop - root.clientHeight < 60);
    new ResizeObserver(() => this.#scroll()).observe(root);
    this.root = root;
  }

  /** @param {HTMLElement} line @returns {void} */
  add(line) {
    this.root.append(line);
    // Kills go first, so that they do not push the chat out.
    if (this.root.childElementCount > MAX_LINES) {
      const kills = this.root.getElementsByClassName("kill");
      (kills.length > MAX_LINES / 5 ? kills[0] : this.root.firstElementChild)?.remove();
    }
    this.#scroll();
  }

  /** @returns {void} */
  #scroll() {
    if (this.#isScrollDue || !this.#follows) return;
    this.#isScrollDue = true;
    requestAnimationFrame(() => {
      this.#isScrollDue = false;
      this.root.scrollTop = this.root.scrollHeight;
    });
  }
}

/** Puts a map's picture into `frame`, or empties that. @param {Element} frame @param {string} map @returns {Promise<void>} */
export async function showPicture(frame, map) {
  const src = await download(`maps/${encodeURIComponent(map)}/picture`).catch(() => "");
  fill(frame, src && h("img", { src, alt: "", onload: () => URL.revokeObjectURL(src) }));
}
