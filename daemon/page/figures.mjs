// The row of a model's main figures.

import { element, setText } from "./dom.mjs";
import * as format from "./format.mjs";

/** @param {string} title */
function tile(title) {
  const figure = element("dd", { class: "figure" });
  const remark = element("dd", { class: "hint" });
  const root = element("div", { class: "card" }, element("dt", {}, title), figure, remark);
  /**
   * @param {string} figureText
   * @param {string} remarkText
   */
  const show = (figureText, remarkText) => {
    setText(figure, figureText);
    setText(remark, remarkText);
  };
  return { root, show };
}

/** @returns {import("./model.mjs").Panel & {showRate: (rate: format.Figure) => void}} */
export function figuresPanel() {
  const tiles = ["Examples", "Learning", "Recent error", "Log loss", "AUC", "Recent RMSE", "Within interval",
                 "Recent reward", "Memory"].map(tile);
  const [examples, rate, error, logLoss, auc, rmse, coverage, reward, memory] = tiles;
  return {
    root: element("dl", { class: "tiles" }, ...tiles.map(({ root }) => root)),
    showRate: (value) => rate.show(format.amount(value), "examples a second"),
    show({ recent, keys, ...stats }) {
      const count = stats.examples < 1e9 ? format.count : format.compact;
      const noun = stats.task === "choose" ? "reward" : "label";
      const held = keys.held > 0 ? `, and ${format.count(keys.held)} held for their turn` : "";
      const waiting = `${format.count(keys.waiting)} without a ${noun} yet${held}`;
      examples.show(count(stats.examples), keys.waiting > 0 ? waiting : "learned");
      error.show(format.percent(recent.error), `baseline ${format.percent(recent.baseline)}`);
      logLoss.show(format.decimal(recent.log_loss), `baseline ${format.decimal(recent.baseline_log_loss)}`);
      auc.show(format.decimal(recent.auc), "chance 0.500");
      rmse.show(format.quantity(recent.rmse), `running mean ${format.quantity(recent.baseline_rmse)}`);
      coverage.show(format.percent(recent.coverage), `meant to be ${format.percent(stats.interval)}`);
      reward.show(format.quantity(recent.mean_reward), `the mean of the last ${format.count(recent.examples)}`);
      const leaves = stats.forest ? `, ${format.compact(stats.forest.leaves)} leaves` : "";
      memory.show(format.bytes(stats.memory_bytes), format.several(stats.features, "feature") + leaves);
      error.root.hidden = stats.task !== "classify";
      rmse.root.hidden = coverage.root.hidden = stats.task !== "regress";
      reward.root.hidden = stats.task !== "choose";
      logLoss.root.hidden = auc.root.hidden = recent.log_loss === undefined;
    },
  };
}
