// The latest numbers that a model predicted, against what came about.

import { colour, Plot } from "./charts.mjs";
import { card, hint, setText } from "./dom.mjs";
import { count, several } from "./format.mjs";

/** @typedef {import("./api.mjs").Answer} Answer */

/** @param {Answer} answer */
function isCovered({ actual, lower, upper }) {
  return lower <= actual && actual <= upper;
}

/**
 * It leaves out the few outcomes at either end, which may be wild.
 * @param {Answer[]} answers
 */
function rangeOf(answers) {
  const sorted = answers.flatMap(({ actual, value }) => [actual, value]).sort((a, b) => a - b);
  const skipped = Math.floor(sorted.length / 100);
  const [low, high] = [sorted[skipped], sorted[sorted.length - 1 - skipped]];
  const margin = (high - low || Math.abs(high) || 1) / 10;
  return { min: low - margin, max: high + margin };
}

/**
 * @param {string} label
 * @param {Answer[]} answers
 * @param {string} ink
 * @param {import("chart.js").PointStyle} pointStyle
 * @returns {import("./charts.mjs").Series}
 */
function points(label, answers, ink, pointStyle) {
  const data = answers.map(({ actual, value }) => ({ x: value, y: actual }));
  return { label, data, backgroundColor: ink, borderColor: ink, pointStyle, pointRadius: 2.5 };
}

/**
 * @param {Answer[]} answers
 * @returns {import("./charts.mjs").Picture}
 */
function picture(answers) {
  const range = rangeOf(answers);
  const diagonal = [range.min, range.max].map((end) => ({ x: end, y: end }));
  return {
    series: [points("within its interval", answers.filter(isCovered), colour("class-0"), "circle"),
             points("outside", answers.filter((answer) => !isCovered(answer)), colour("class-1"), "triangle"),
             { label: "", data: diagonal, showLine: true, pointRadius: 0, borderColor: colour("muted"),
               borderWidth: 1 }],
    x: { title: "predicted", ...range },
    y: { title: "actual", ...range },
    description: "The latest outcomes against their predictions.",
  };
}

/** @returns {import("./model.mjs").Panel} */
export function answersPanel() {
  const plot = new Plot("chart tall");
  const remark = hint("");
  const root = card("Predicted and actual", plot.root, remark);
  return {
    root,
    show(_, { answers = [] }) {
      root.hidden = answers.length === 0;
      if (root.hidden) {
        return;
      }
      plot.show(() => picture(answers));
      setText(remark, `Of the last ${several(answers.length, "example")}, ${count(answers.filter(isCovered).length)} ` +
                      "lay within their intervals. On the line, a prediction is exact.");
    },
    close: () => plot.close(),
  };
}
