// For a model that chooses: trying a context and some actions. It asks by `predict`, so no choice is left waiting.

import { call, chooses, describe, parseJson } from "./api.mjs";
import { barRow } from "./bars.mjs";
import { card, element, form, hint, setText } from "./dom.mjs";
import { readExample, suggestExample } from "./example.mjs";
import { labelText, percent, quantity } from "./format.mjs";

const MOST_ROWS = 20;

/**
 * @param {string} typed ids with commas between, or a list in JSON
 * @returns {any[]}
 */
function readActions(typed) {
  return typed.trim().startsWith("[") ? parseJson(typed) : typed.split(",").map((id) => id.trim()).filter(Boolean);
}

/**
 * @param {any[]} actions
 * @param {{values: number[][], probabilities: number[][]}} reply
 */
function actionRows(actions, { values: [values], probabilities: [probabilities] }) {
  const all = actions.map((action, k) => ({ id: action.id ?? action, value: values[k], share: probabilities[k] }));
  return all.sort((a, b) => b.share - a.share).slice(0, MOST_ROWS).map(({ id, value, share }) => {
    const row = barRow(typeof id === "string" ? id : labelText(id), { from: 0, size: share }, percent(share));
    row.children[0].append(" ", element("span", { class: "hint" }, `expects ${quantity(value)}`));
    return row;
  });
}

/**
 * @param {string} model
 * @returns {import("./model.mjs").Panel}
 */
export function offerPanel(model) {
  /** @type {import("./api.mjs").Stats | undefined} */
  let latest;
  const context = element("input", { "aria-label": "Context", spellcheck: "false" });
  const actions = element("input", { "aria-label": "Actions", spellcheck: "false", required: "",
                                     placeholder: "Actions: ids with commas between, or a list in JSON" });
  const bars = element("div", { class: "bars", role: "list", "aria-label": "Actions", "aria-live": "polite" });
  const problem = element("p", { class: "problem", role: "alert" });

  async function ask() {
    bars.replaceChildren();
    setText(problem, "");
    try {
      const offered = readActions(actions.value);
      const fields = latest && context.value.trim() ? readExample(context.value, latest, undefined).fields : {};
      bars.replaceChildren(...actionRows(offered, await call(model, "predict", { ...fields, actions: offered })));
    } catch (error) {
      setText(problem, error instanceof SyntaxError ? `That is not JSON. ${error.message}.` : describe(error));
    }
  }

  const asking = form("stack", ask, context, actions, element("div", { class: "row" },
    element("button", { class: "primary" }, "Try"), hint("A bar is the probability of being chosen.")));
  const root = card("Try a choice", asking, bars, problem);
  return {
    root,
    show(stats) {
      latest = stats;
      root.hidden = !chooses(stats);
      context.placeholder = `Context: ${suggestExample(stats, undefined).replace(/^Some/, "some")}`;
    },
  };
}
