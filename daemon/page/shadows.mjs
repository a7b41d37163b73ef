// A model's shadows, or the model that it shadows: starting one, promoting it, and swapping back.

import { call, create, describedSettings } from "./api.mjs";
import { comparisonView, describeVerdict } from "./comparison.mjs";
import { button, card, element, form, hint, keyedRenderer, renderer, setText } from "./dom.mjs";
import { Outcome } from "./outcome.mjs";

/** @typedef {import("./api.mjs").Comparison} Comparison */

/**
 * @param {Comparison} comparison
 * @param {Outcome} outcome
 */
function swap(comparison, outcome) {
  const { shadow, shadowed, displaced } = comparison;
  const question = displaced
    ? `Give ${shadowed} its earlier model back? The promoted one goes on as the shadow ${shadow}.`
    : `Promote ${shadow}? Its model will answer as ${shadowed}, whose present one goes on as the shadow.`;
  if (!confirm(`${question}\n\n${describeVerdict(comparison)}`)) {
    return;
  }
  outcome.attempt(async () => {
    const { duplicate } = await call(shadow, "promote", { undo: displaced });
    if (duplicate) {
      return ["Nothing has changed, since that had been done already."];
    }
    return [displaced ? `${shadowed} has its earlier model again.` : `${shadowed} now has the model of ${shadow}.`];
  });
}

/**
 * @param {string} model the one on show
 * @param {Comparison} comparison
 * @param {Outcome} outcome
 */
function shadowItem(model, comparison, outcome) {
  const isOwn = comparison.shadow === model;
  const other = isOwn ? comparison.shadowed : comparison.shadow;
  const title = element("p", {}, isOwn ? "It shadows " : "", element("a", { href: `#/models/${other}` }, other));
  const action = button("", () => swap(comparison, outcome));
  const remark = hint(`${comparison.shadow} now holds the model that a promotion displaced.`);
  const view = comparisonView();
  return {
    root: element("div", { class: "stack shadow" },
      element("div", { class: "row spread" }, title, action), remark, view.root),
    /** @param {Comparison} latest */
    show(latest) {
      comparison = latest;
      setText(action, latest.displaced ? "Swap back" : "Promote");
      action.classList.toggle("primary", latest.verdict === "better");
      remark.hidden = !latest.displaced;
      view.show(latest);
    },
  };
}

/**
 * @param {string} model
 * @param {() => void} refresh
 * @param {(name: string) => boolean} exists whether there is a model of that name
 * @returns {import("./model.mjs").Panel}
 */
export function shadowsPanel(model, refresh, exists) {
  const outcome = new Outcome(refresh);
  const list = element("div", { class: "unboxed" });
  const showShadows = keyedRenderer(list, (/** @type {Comparison} */ { shadow, shadowed }) => `${shadow} ${shadowed}`,
    (comparison) => shadowItem(model, comparison, outcome));
  const name = element("input", { "aria-label": "The name of a new shadow", placeholder: "A name", required: "",
                                  pattern: "[\\w\\-]+", title: "Letters, digits, _ and -" });
  const algorithm = element("select", { "aria-label": "Its algorithm" });
  const showAlgorithms = renderer(algorithm, (/** @type {string[]} */ names) =>
    names.map((one) => new Option(one, one, one === "auto", one === "auto")));

  function start() {
    const shadow = name.value;
    if (exists(shadow)) { // to create it again would replace a model that has learned nothing yet
      outcome.refuse(`There is a model ${shadow} already. Choose another name.`);
      return;
    }
    outcome.attempt(async () => {
      await create(shadow, { shadows: model, algorithm: algorithm.value });
      name.value = "";
      return [`${shadow} starts from nothing, and learns the examples that come from now on.`];
    });
  }

  const starting = form("row", start, name, algorithm, element("button", {}, "Start one"));
  const about = hint("A shadow learns the same examples as its model, in its own way, and is compared with it. " +
                     "It changes no answer until it is promoted.");
  const root = card("Shadows", list, about, starting, outcome.root);
  return {
    root,
    async show({ task, shadows, comparison, shadowed_by: others = [] }) {
      root.hidden = task === "choose";
      starting.hidden = shadows !== undefined;
      showShadows(comparison === undefined ? others : [comparison]);
      const { algorithm: known } = await describedSettings();
      showAlgorithms((task === "regress" ? known["x-regress"] : known.enum) ?? []);
    },
  };
}
