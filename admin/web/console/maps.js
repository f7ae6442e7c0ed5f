// The maps, with their pictures.

import { get, send } from "./api.js";
import { acting, bar, card, confirmed, field, h, showPicture } from "./dom.js";

/** @returns {View} */
export function mapsView() {
  const [grid, filter] = [h("div", { className: "maps" }), field("Find a map", { type: "search" })];
  /** @type {Map<string, HTMLButtonElement>} */
  let tiles = new Map();
  const sift = () => tiles.forEach((tile, name) => (tile.hidden = !name.toLowerCase().includes(filter.value.toLowerCase())));
  filter.oninput = sift;

  /** @param {string} map @returns {HTMLButtonElement} */
  const makeTile = (map) => {
    const frame = h("span", { className: "picture" });
    // A picture is fetched when it first comes into view.
    new IntersectionObserver((sightings, observer) => {
      if (!sightings.some((it) => it.isIntersecting)) return;
      observer.disconnect();
      void showPicture(frame, map);
    }).observe(frame);
    const change = acting(async () => {
      if (!(await confirmed([`End the match and load ${map}?`], "Change map"))) return;
      /** @type {Done} */
      const { output } = await send("POST", "map", { map });
      await refresh();
      return output;
    });
    return h("button", { onclick: change }, frame, h("b", {}, map));
  };
  const refresh = async () => {
    /** @type {{ name: string, current: boolean }[]} */
    const maps = await get("maps");
    const old = tiles;
    tiles = new Map(maps.map(({ name, current }) => [name, Object.assign(old.get(name) ?? makeTile(name), { ariaCurrent: String(current) })]));
    if (old.size !== tiles.size || maps.some(({ name }) => !old.has(name))) grid.replaceChildren(...tiles.values());
    sift();
  };
  return { root: card(bar(filter), grid), refresh };
}
