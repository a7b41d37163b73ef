// The button that returns a model to a restore point, wherever one is offered.

import { call } from "./api.mjs";
import { button } from "./dom.mjs";
import { several } from "./format.mjs";

/**
 * The point is looked up at the click, since it may have been saved again or thinned out since it was offered.
 * @param {string} model
 * @param {string} tag
 */
async function rollBack(model, tag) {
  /** @type {import("./api.mjs").Stats} */
  const stats = await call(model, "stats");
  const point = stats.restore_points.find((one) => one.tag === tag);
  if (point === undefined) {
    return [`The restore point ${tag} is no longer there.`];
  }
  if (!confirm(`Return ${model} to ${tag}, when it had learned ${several(point.examples, "example")}?`)) {
    return [];
  }
  /** @type {{undo?: string, warnings?: string[]}} */
  const { undo, warnings = [] } = await call(model, "rollback", { tag });
  return [`${model} is back at ${tag}.${undo ? ` The point ${undo} undoes that.` : ""}`,
    ...warnings.map((warning) => ` Note that ${warning}.`)];
}

/**
 * @param {string} model
 * @param {string} tag
 * @param {import("./outcome.mjs").Outcome} outcome
 * @param {string} [text]
 */
export function rollbackButton(model, tag, outcome, text = "Roll back") {
  const made = button(text, () => outcome.attempt(() => rollBack(model, tag)));
  made.className = "quiet";
  made.setAttribute("aria-label", `Roll back to ${tag}`);
  return made;
}
