// A prediction for one example: the likeliest classes, and the features that moved the score most.

import { element, hint, quoted } from "./dom.mjs";
import { labelKey, labelText, percent, signed } from "./format.mjs";

/** @typedef {import("./format.mjs").Label} Label */
/** @typedef {import("./api.mjs").Prediction} Prediction */
/** @typedef {{label: Label, score: number, probability?: number}} Standing */

const MOST_CLASSES = 5;
const HELD_BACK_SCORE = -1e29;

/**
 * Every class, the best first. Two classes share one score, which is the second's.
 * @param {Prediction} prediction
 * @param {Label[]} classes
 * @returns {Standing[]}
 */
export function standingsOf(prediction, classes) {
  const score = prediction.scores[0];
  const probability = prediction.probabilities?.[0];
  const scores = typeof score === "number" ? [-score, score] : score;
  const probabilities = typeof probability === "number" ? [1 - probability, probability] : probability;
  const all = (prediction.classes ?? classes).map((label, k) =>
    ({ label, score: scores[k], probability: probabilities?.[k] }));
  return all.sort((a, b) => b.score - a.score);
}

/** @param {Standing} standing */
export function strength({ score, probability }) {
  if (score < HELD_BACK_SCORE) {
    return "too new";
  }
  return probability === undefined ? signed(score) : percent(probability);
}

/**
 * @param {string} name
 * @param {{from: number, size: number, isAgainst?: boolean}} bar as shares of the whole width
 * @param {string} amount
 */
function barRow(name, { from, size, isAgainst }, amount) {
  const fill = element("span", { class: isAgainst ? "against" : "" });
  fill.style.setProperty("--from", String(from));
  fill.style.setProperty("--size", String(size));
  return element("div", { role: "listitem" }, quoted(name), element("span", { class: "track" }, fill),
    element("span", { class: "amount" }, amount));
}

/**
 * Bars to either side of the middle.
 * @param {{name: string, value: number}[]} items
 */
function signedRows(items) {
  const largest = Math.max(...items.map(({ value }) => Math.abs(value)), Number.MIN_VALUE);
  return items.map(({ name, value }) => {
    const size = Math.abs(value) / largest / 2;
    return barRow(name, { from: value < 0 ? 0.5 - size : 0.5, size, isAgainst: value < 0 }, signed(value));
  });
}

/** @param {Standing[]} standings */
function classRows(standings) {
  const best = standings.filter(({ score }) => score > HELD_BACK_SCORE).slice(0, MOST_CLASSES);
  if (best[0]?.probability === undefined) {
    return signedRows(best.map(({ label, score }) => ({ name: labelText(label), value: score })));
  }
  return best.map(({ label, probability = 0 }) =>
    barRow(labelText(label), { from: 0, size: probability }, percent(probability)));
}

/** @param {import("./api.mjs").Reason} reason */
function reasonName({ feature, value }) {
  const name = typeof feature === "number" ? `feature ${feature}` : feature;
  return value === 1 ? name : `${name}=${Number(value.toPrecision(6))}`;
}

/**
 * @param {Prediction} prediction
 * @param {Label[]} classes
 */
export function renderVerdict(prediction, classes) {
  const label = prediction.labels[0];
  if (label === null) {
    return [element("p", { class: "verdict" }, "The model has no class yet.")];
  }
  const standings = standingsOf(prediction, classes);
  const isNegative = typeof prediction.scores[0] === "number" && labelKey(label) === labelKey(classes[0]);
  const reasons = prediction.explanations[0].map((reason) =>
    ({ name: reasonName(reason), value: isNegative ? -reason.contribution : reason.contribution }));
  const verdict = element("p", { class: "verdict" }, "It predicts ", element("strong", {}, quoted(labelText(label))));
  const shown = [verdict];
  if (standings.length > 2 || prediction.probabilities !== undefined) {
    shown.push(element("div", { class: "bars", role: "list", "aria-label": "Classes" }, ...classRows(standings)));
  } else {
    verdict.append(`, with a score of ${strength(standings[0])}`);
  }
  if (reasons.length === 0) {
    return [...shown, hint("The model has learned nothing from any of this example's features.")];
  }
  return [...shown, element("h3", {}, "Reasons for and against ", quoted(labelText(label))),
          element("div", { class: "bars", role: "list", "aria-label": "Reasons" }, ...signedRows(reasons))];
}
