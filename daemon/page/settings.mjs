// A model's settings. Their names come from the daemon's description, so one that is added shows here by itself.

import { describedSettings } from "./api.mjs";
import { LIVE_SETTINGS } from "./decisions.mjs";
import { card, element, hint, quoted, renderer } from "./dom.mjs";
import { count, labelText } from "./format.mjs";

/** @typedef {{name: string, value: unknown, help: string, isChosen: boolean}} Setting */

const MOST_ITEMS = 16;

/**
 * A list or a map gives an item for each entry, written as the configuration file has them.
 * @param {any} value
 * @returns {string[]}
 */
function itemsOf(value) {
  if (Array.isArray(value)) {
    return value.map((item) => (Array.isArray(item) ? item.join(" * ") : labelText(item)));
  }
  if (typeof value === "object" && !("rawJSON" in value)) {
    return Object.entries(value).map(([name, role]) => `${name}: ${role}`);
  }
  return [labelText(value)];
}

/** @param {Setting} setting */
function entry({ name, value, help, isChosen }) {
  const items = itemsOf(value);
  const shown = items.slice(0, MOST_ITEMS).flatMap((item, k) => (k > 0 ? [", ", quoted(item)] : [quoted(item)]));
  const rest = items.length > MOST_ITEMS ? ` and ${count(items.length - MOST_ITEMS)} more` : "";
  const detail = element("dd", {}, ...shown, items.length > 0 ? rest : "none");
  detail.classList.toggle("chosen", isChosen);
  detail.classList.toggle("long", items.length > 3);
  return [element("dt", { title: help }, name), detail];
}

/** @returns {import("./model.mjs").Panel} */
export function settingsPanel() {
  const list = element("dl", { class: "settings" });
  const showSettings = renderer(list, (/** @type {Setting[]} */ settings) => settings.flatMap(entry));
  return {
    root: card("Settings", list, hint("Those in bold were given when the model was made.")),
    async show(stats) {
      const helps = await describedSettings();
      const settings = Object.entries(stats.open ? { ...stats, classes: "open" } : stats)
        .filter(([name]) => name !== "classes" || stats.task === "classify")
        .filter(([name]) => Object.hasOwn(helps, name) && !LIVE_SETTINGS.some((live) => live === name));
      showSettings(settings.map(([name, value]) =>
        ({ name, value, help: helps[name].description ?? "", isChosen: stats.chosen.includes(name) })));
    },
  };
}
