// How a shadow does against the model that it shadows: the verdict, and the interval that it rests on.

import { element, hint, setText } from "./dom.mjs";
import { percent, quantity, several, signed } from "./format.mjs";

/** @typedef {import("./api.mjs").Comparison} Comparison */

const VERDICTS = { better: "better", worse: "worse", undecided: "not clearly better or worse" };
const MEASURES = { brier: "squared error", error: "error", squared_error: "relative squared error" };
const TONES = { better: "good", worse: "bad", undecided: "" };

/** @param {Comparison} comparison */
export function describeVerdict({ shadow, shadowed, verdict, examples }) {
  if (examples === 0) {
    return `${shadow} has had no example to be compared with ${shadowed} on.`;
  }
  return `${shadow} is ${VERDICTS[verdict]} than ${shadowed}, on the last ${several(examples, "example")}.`;
}

/** @param {Comparison} comparison */
function describeFigures({ measure, difference, lower, upper, ...figures }) {
  if (difference === null || lower === null || upper === null) {
    return "";
  }
  const [mean, low, high] = [difference, lower, upper].map((value) => signed(value, 4));
  const errors = measure === "squared_error"
    ? `Its RMSE is ${quantity(figures.rmse)} against ${quantity(figures.shadowed_rmse)}.`
    : `Its error is ${percent(figures.error)} against ${percent(figures.shadowed_error)}.`;
  return `${errors} The difference in ${MEASURES[measure]} is ${mean}: from ${low} to ${high}, with 95% confidence.`;
}

export function comparisonView() {
  const verdict = element("p");
  const interval = element("span");
  const scale = element("div", { class: "interval hint", "aria-hidden": "true" },
    "better", element("span", { class: "track" }, interval), "worse");
  const figures = hint("");
  const missed = element("p", { class: "problem" });
  const root = element("div", { class: "stack" }, verdict, scale, figures, missed);
  /** @param {Comparison} comparison */
  const show = (comparison) => {
    const { lower, upper } = comparison;
    setText(verdict, describeVerdict(comparison));
    verdict.className = interval.className = TONES[comparison.verdict];
    scale.hidden = figures.hidden = lower === null || upper === null;
    if (lower !== null && upper !== null) {
      const width = 2.2 * Math.max(-lower, upper, Number.MIN_VALUE); // no difference is in the middle
      interval.style.setProperty("--from", String(0.5 + lower / width));
      interval.style.setProperty("--size", String((upper - lower) / width));
    }
    setText(figures, describeFigures(comparison));
    setText(missed, comparison.missed > 0
      ? `It has missed ${several(comparison.missed, "message")}. The daemon's log says why.` : "");
  };
  return { root, show };
}
