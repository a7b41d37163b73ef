// A model's restore points: listing them, making one, and going back to one.

import { call, describe } from "./api.mjs";
import { button, card, element, form, hint, renderer, table, tableRow } from "./dom.mjs";
import { count, several } from "./format.mjs";

/** @typedef {import("./api.mjs").Stats["restore_points"][number]} Point */

const when = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

/**
 * @param {string} model
 * @param {() => void} refresh
 * @returns {import("./model.mjs").Panel}
 */
export function pointsPanel(model, refresh) {
  const status = element("p", { class: "status", role: "status" });
  const tag = element("input", { "aria-label": "The name of a new restore point", placeholder: "A name" });
  tag.required = true;

  /**
   * @param {string} operation
   * @param {string} name
   * @param {(reply: {examples: number, undo?: string}) => string} tell
   */
  async function run(operation, name, tell) {
    try {
      status.textContent = tell(await call(model, operation, { tag: name }));
      status.classList.remove("bad");
      refresh();
    } catch (error) {
      status.textContent = describe(error);
      status.classList.add("bad");
    }
  }

  /** @param {Point} point */
  function rollBack({ tag: name, examples }) {
    if (confirm(`Return ${model} to ${name}, when it had learned ${several(examples, "example")}?`)) {
      run("rollback", name, ({ undo }) => `It is back at ${name}.${undo ? ` The point ${undo} undoes that.` : ""}`);
    }
  }

  /** @param {Point} point */
  function row(point) {
    const back = button("Roll back", () => rollBack(point));
    back.className = "quiet";
    back.setAttribute("aria-label", `Roll back to ${point.tag}`);
    return tableRow(point.tag, when.format(point.time * 1000), count(point.examples), back);
  }

  const list = element("div", { class: "scrolls" });
  const headings = () => ["Name", "Saved", "Examples", element("span", { class: "unseen" }, "Action")];
  const showPoints = renderer(list, (/** @type {Point[]} */ points) =>
    [points.length > 0 ? table(headings(), points.map(row), "points") : hint("There are none yet.")]);
  const save = () => run("save", tag.value.trim(), ({ examples }) => `Saved, at ${several(examples, "example")}.`);
  return {
    root: card("Restore points", list, form("row", save, tag, element("button", {}, "Save one")), status),
    show: (stats) => showPoints([...stats.restore_points].sort((a, b) => b.time - a.time)),
  };
}
