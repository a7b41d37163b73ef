// A model's restore points: listing them, making one, and going back to one.

import { call } from "./api.mjs";
import { card, element, form, hint, renderer, table, tableRow } from "./dom.mjs";
import { count, several } from "./format.mjs";
import { Outcome } from "./outcome.mjs";
import { rollbackButton } from "./rollback.mjs";

/** @typedef {import("./api.mjs").Stats["restore_points"][number]} Point */

const when = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

/**
 * @param {string} model
 * @param {() => void} refresh
 * @returns {import("./model.mjs").Panel}
 */
export function pointsPanel(model, refresh) {
  const outcome = new Outcome(refresh);
  const tag = element("input", { "aria-label": "The name of a new restore point", placeholder: "A name" });
  tag.required = true;

  /** @param {Point} point */
  const row = (point) => tableRow(point.tag, when.format(point.time * 1000), count(point.examples),
    rollbackButton(model, point.tag, outcome));
  const list = element("div", { class: "scrolls" });
  const headings = () => ["Name", "Saved", "Examples", element("span", { class: "unseen" }, "Action")];
  const showPoints = renderer(list, (/** @type {Point[]} */ shown) =>
    [shown.length > 0 ? table(headings(), shown.map(row), "points") : hint("There are none yet.")]);
  /** @type {Point[]} */
  let points = [];
  const save = () => outcome.attempt(async () => {
    const name = tag.value.trim();
    const replace = points.some((point) => point.tag === name);
    if (replace && !confirm(`Replace the restore point ${name}? What it holds now will be gone.`)) {
      return [];
    }
    const { examples } = await call(model, "save", { tag: name, replace });
    return [`Saved, at ${several(examples, "example")}.`];
  });
  return {
    root: card("Restore points", list, form("row", save, tag, element("button", {}, "Save one")), outcome.root),
    show: (stats) => {
      points = [...stats.restore_points].sort((a, b) => b.time - a.time);
      showPoints(points);
    },
  };
}
