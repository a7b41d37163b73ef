// The learning curves: the recent error and log loss, the RMSE or the reward, each against its baseline.

import { colour, Plot } from "./charts.mjs";
import { card, element, hint, setText } from "./dom.mjs";
import * as format from "./format.mjs";

/** @typedef {import("./api.mjs").Quality} Quality */

/**
 * @typedef {object} Measure
 * @property {string} title
 * @property {"error" | "log_loss" | "rmse" | "mean_reward"} own
 * @property {"baseline" | "baseline_log_loss" | "baseline_rmse" | "uniform_reward"} baseline
 * @property {string} [baselineName]
 * @property {(value: format.Figure) => string} show
 * @property {(value: number) => string} [tick]
 */

const MOST_IN_FIRST_POINT = 10; // examples, in the curve of a new model

/** @type {Measure[]} */
const MEASURES = [
  { title: "Error", own: "error", baseline: "baseline", show: format.percent,
    tick: (share) => `${Number((100 * share).toPrecision(3))}%` },
  { title: "Log loss", own: "log_loss", baseline: "baseline_log_loss", show: format.decimal },
  { title: "RMSE", own: "rmse", baseline: "baseline_rmse", show: format.quantity, tick: format.measurement },
  { title: "Mean reward", own: "mean_reward", baseline: "uniform_reward", baselineName: "choosing uniformly",
    show: format.quantity, tick: format.measurement },
];

/**
 * @param {string} label
 * @param {Quality[]} curve
 * @param {keyof Quality} figure
 * @param {string} ink
 * @returns {import("./charts.mjs").Series}
 */
function line(label, curve, figure, ink) {
  const data = curve.map((point) => ({ x: point.examples, y: point[figure] ?? NaN }));
  return { label, data, showLine: true, borderColor: ink, backgroundColor: ink, borderWidth: 2, clip: 5,
           pointRadius: curve.length < 20 ? 2.5 : 0 };
}

/**
 * @param {Measure} measure
 * @param {Quality[]} curve
 * @returns {import("./charts.mjs").Picture}
 */
function picture({ title, own, baseline, baselineName = "baseline", show, tick }, curve) {
  const last = curve[curve.length - 1];
  // After a restart the curve begins late, and may cover too little for rounded counts to differ.
  const beginsLate = curve[0].examples > last.examples / 2;
  const showCount = beginsLate ? format.count : format.compact;
  return {
    series: [line("model", curve, own, colour("accent")),
             { ...line(baselineName, curve, baseline, colour("muted")), borderDash: [5, 4], borderWidth: 1.5 }],
    x: { format: (examples) => (Number.isInteger(examples) ? showCount(examples) : ""),
         min: beginsLate ? curve[0].examples - 1 : 0, max: last.examples },
    y: { title, format: tick, min: own === "mean_reward" ? undefined : 0 },
    description: `${title} by the examples learned. It is now ${show(last[own])}, against a baseline of ` +
                 `${show(last[baseline])}.`,
  };
}

/** @returns {import("./model.mjs").Panel} */
export function curvesPanel() {
  const plots = MEASURES.map(() => new Plot("chart"));
  const remark = hint("");
  return {
    root: card("Learning curves", element("div", {}, ...plots.map(({ root }) => root)), remark),
    show(_, { curve }) {
      const hasJustBegun = curve.length === 1 && curve[0].examples > MOST_IN_FIRST_POINT;
      MEASURES.forEach((measure, k) => {
        plots[k].root.hidden = hasJustBegun || curve[0]?.[measure.own] === undefined;
        if (!plots[k].root.hidden) {
          plots[k].show(() => picture(measure, curve));
        }
      });
      if (hasJustBegun) {
        setText(remark, "After a start or a rollback, they begin again with the next examples.");
      } else if (curve.length === 0) {
        setText(remark, "The model has learned nothing yet.");
      } else {
        setText(remark, "By the examples learned, since the last start or rollback.");
      }
    },
    close: () => plots.forEach((plot) => plot.close()),
  };
}
