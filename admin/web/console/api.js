// Talking to the server. Paths are relative, so the console works under any prefix of a proxy.

const KEY = `q3ded token ${location.pathname}`;
const RECONNECT_MS = 2000;

let token = sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "";

/** An answer other than 200. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} [options] @returns {Promise<Response>} */
async function request(path, options = {}) {
  // A header's characters are bytes, and the server has the token as UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(token));
  const answer = await fetch(`api/v1/${path}`, { ...options, headers: { authorization: `Bearer ${bytes}` } });
  if (answer.ok) return answer;
  const { error } = await answer.json().catch(() => ({ error: `The server answered ${answer.status}.` }));
  if (answer.status === 401) dispatchEvent(new Event("token-refused"));
  throw new Refusal(answer.status, error);
}

/** @template T @param {string} path @returns {Promise<T>} */
export const get = async (path) => (await request(path, { signal: AbortSignal.timeout(15000) })).json();

/** @template T @param {string} method @param {string} path @param {object} [body] @returns {Promise<T>} */
export const send = async (method, path, body = {}) => (await request(path, { method, body: JSON.stringify(body) })).json();

/** The address of a copy of a file. Revoke it after use. @param {string} path @returns {Promise<string>} */
export const download = async (path) => URL.createObjectURL(await (await request(path)).blob());

/** @returns {boolean} */
export const hasToken = () => token !== "";

/** @param {string} candidate @param {boolean} remember @returns {Promise<Me>} */
export async function signIn(candidate, remember) {
  token = candidate;
  /** @type {Me} */
  const me = await get("me");
  (remember ? localStorage : sessionStorage).setItem(KEY, token);
  return me;
}

/** @returns {void} */
export function forgetToken() {
  for (const storage of [localStorage, sessionStorage]) storage.removeItem(KEY);
}

/**
 * Follows the events for good, and resumes after any break. EventSource cannot send a token.
 * @param {number} last The number to read on from.
 * @param {(event: GameEvent) => void} hear
 * @returns {Promise<never>}
 */
export async function follow(last, hear) {
  for (;;) {
    try {
      const { body } = await request(`events?after=${last}`);
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      let unfinished = "";
      for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
        const lines = (unfinished + part.value).split("\n");
        unfinished = lines.pop() ?? "";
        for (const line of lines.filter((it) => it.startsWith("data: "))) {
          /** @type {GameEvent} */
          const event = JSON.parse(line.slice("data: ".length));
          last = event.id;
          hear(event);
        }
      }
    } catch {
      // The polling shows that the server is away.
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}
