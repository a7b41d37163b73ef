// For a model that chooses: what its choices earned, beside what two simple policies would have.

import { card, element, hint, renderer } from "./dom.mjs";
import { quantity, several } from "./format.mjs";

/** @typedef {import("./api.mjs").Estimate} Estimate */
/** @typedef {import("./api.mjs").Estimates} Estimates */

const SOURCES = /** @type {const} */ ([["choices", "The model", "choice"],
                                       ["logged", "The logged policy", "logged decision"]]);

/**
 * All the intervals of one table share a scale.
 * @param {Estimate[]} all
 * @returns {(value: number) => number}
 */
function scaleFor(all) {
  const ends = all.flatMap(({ mean, lower, upper }) => [mean, lower, upper]).filter((end) => end !== null).map(Number);
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  return (value) => (most > least ? 0.02 + 0.96 * (value - least) / (most - least) : 0.5);
}

/**
 * @param {string} title
 * @param {Estimate} estimate
 * @param {(value: number) => number} place
 */
function estimateRow(title, { mean, lower, upper, verdict }, place) {
  const bar = element("span", { class: verdict === undefined ? "" : "against" });
  const isKnown = lower !== null && upper !== null;
  if (isKnown) {
    bar.style.setProperty("--from", String(place(lower)));
    bar.style.setProperty("--size", String(place(upper) - place(lower)));
  }
  const range = isKnown ? `${quantity(lower)} to ${quantity(upper)}` : "too thin to tell";
  return element("div", { role: "listitem" },
    element("span", {}, title, element("br"), element("span", { class: "hint" }, range)),
    element("span", { class: "track", "aria-hidden": "true" }, ...(isKnown ? [bar] : [])),
    element("span", { class: "amount" }, quantity(mean)));
}

/**
 * @param {Estimates} estimates
 * @param {string} subject
 * @param {string} noun
 */
function section({ examples, earned, uniform, first_action: first, message }, subject, noun) {
  const place = scaleFor([earned, uniform, first]);
  return [element("h3", {}, `On ${several(examples, noun)}`),
          element("p", {}, `${message[0].toUpperCase()}${message.slice(1)}.`),
          element("div", { class: "bars estimates", role: "list", "aria-label": "Mean rewards" },
            estimateRow(subject, earned, place), estimateRow("Choosing uniformly", uniform, place),
            estimateRow("Always the first action", first, place))];
}

/** @returns {import("./model.mjs").Panel} */
export function estimatesPanel() {
  const body = element("div", { class: "stack" });
  const showSections = renderer(body, (/** @type {NonNullable<import("./api.mjs").Stats["estimates"]>} */ all) =>
    SOURCES.flatMap(([key, subject, noun]) => {
      const own = all[key];
      return own === undefined ? [] : section(own, subject, noun);
    }));
  const root = card("Is it helping?", body,
    hint("A bar is the 95% interval of a mean reward. Those of the two simple policies are estimated from the times " +
         "that the same action was taken."));
  return {
    root,
    show({ estimates }) {
      root.hidden = estimates === undefined;
      showSections(estimates ?? {});
    },
  };
}
