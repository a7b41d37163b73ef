// A prediction for one example: the likeliest classes or the number, and the features that moved the score most.

import { barRow, signedRows } from "./bars.mjs";
import { element, hint, quoted } from "./dom.mjs";
import { featureName, labelKey, labelText, percent, quantity, signed } from "./format.mjs";

/** @typedef {import("./format.mjs").Label} Label */
/** @typedef {import("./api.mjs").Prediction} Prediction */
/** @typedef {{label: Label, score: number, probability?: number}} Standing */

const MOST_CLASSES = 5;
const NO_REASONS = "The model has learned nothing from any of this example's features.";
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
  const name = featureName(feature);
  return value === 1 ? name : `${name}=${Number(value.toPrecision(6))}`;
}

/**
 * Why the answer is not simply the likeliest class, if it is not.
 * @param {Label | null} answer
 * @param {Standing} best
 * @param {import("./api.mjs").Stats} stats
 */
function reasonsForAnswer(answer, best, { classes, threshold, abstain_below: least }) {
  if (answer === null && least != null) {
    return [hint(`No class reaches abstain_below, which is ${percent(least)}.`)];
  }
  if (threshold != null && labelKey(answer) !== labelKey(best.label)) {
    return [element("p", { class: "hint" },
      "The threshold for ", quoted(labelText(classes[1])), ` is ${percent(threshold)}.`)];
  }
  return [];
}

/**
 * @param {import("./api.mjs").NumberPrediction} prediction
 * @param {import("./api.mjs").Stats} stats
 */
export function renderValue({ values, lower, upper, explanations }, { interval }) {
  const reasons = explanations[0].map((reason) => ({ name: reasonName(reason), value: reason.contribution }));
  const shown = [element("p", { class: "verdict" }, "It predicts ", element("strong", {}, quantity(values[0]))),
                 hint(`From ${quantity(lower[0])} to ${quantity(upper[0])}. Such intervals are meant to hold ` +
                      `${percent(interval)} of outcomes.`)];
  if (reasons.length === 0) {
    return [...shown, hint(NO_REASONS)];
  }
  return [...shown, element("h3", {}, "What lowers and raises it"),
          element("div", { class: "bars", role: "list", "aria-label": "Reasons" }, ...signedRows(reasons))];
}

/**
 * @param {Prediction} prediction
 * @param {import("./api.mjs").Stats} stats
 */
export function renderVerdict(prediction, stats) {
  const { classes } = stats;
  const answer = prediction.labels[0];
  const standings = standingsOf(prediction, classes);
  if (answer === null && standings.length === 0) {
    return [element("p", { class: "verdict" }, "The model has no class yet.")];
  }
  const label = answer ?? standings[0].label;
  const isNegative = typeof prediction.scores[0] === "number" && labelKey(label) === labelKey(classes[0]);
  const reasons = prediction.explanations[0].map((reason) =>
    ({ name: reasonName(reason), value: isNegative ? -reason.contribution : reason.contribution }));
  const verdict = element("p", { class: "verdict" }, ...(answer === null
    ? ["It ", element("strong", {}, "abstains")]
    : ["It predicts ", element("strong", {}, quoted(labelText(answer)))]));
  const shown = [verdict, ...reasonsForAnswer(answer, standings[0], stats)];
  if (standings.length > 2 || prediction.probabilities !== undefined) {
    shown.push(element("div", { class: "bars", role: "list", "aria-label": "Classes" }, ...classRows(standings)));
  } else {
    verdict.append(`, with a score of ${strength(standings[0])}`);
  }
  if (reasons.length === 0) {
    return [...shown, hint(NO_REASONS)];
  }
  return [...shown, element("h3", {}, "Reasons for and against ", quoted(labelText(label))),
          element("div", { class: "bars", role: "list", "aria-label": "Reasons" }, ...signedRows(reasons))];
}
