// The decision boundary of a model of two numeric features, over its latest examples.
//
// It asks the daemon to predict a grid of points, and so needs to know nothing of how the model scores.

import { call } from "./api.mjs";
import { colour, Plot } from "./charts.mjs";
import { zeroContour } from "./contour.mjs";
import { card, hint, setText } from "./dom.mjs";
import { labelKey, labelText, percent } from "./format.mjs";

/** @typedef {import("./api.mjs").Scatter} Scatter */
/** @typedef {import("./contour.mjs").Point} Point */
/** @typedef {{min: number, max: number}} Range */

const GRID_SIDE = 40;
const TRAIL = 25;
const MOST_CLASSES = 24;
const REMARK = "Over the latest examples, with an absent value at 0. The faint lines are its recent positions.";
const INKS = 6;
/** @type {import("chart.js").PointStyle[]} */
const SHAPES = ["circle", "triangle", "rect", "rectRot", "cross"];

/**
 * It leaves out the few values at either end, which may be wild. A range that still fits is kept, so that the axes
 * stand still while the boundary moves.
 * @param {number[]} values
 * @param {Range | undefined} before
 * @returns {Range}
 */
function rangeOf(values, before) {
  const sorted = [...values].sort((a, b) => a - b);
  const skipped = Math.floor(sorted.length / 50);
  const [low, high] = [sorted[skipped], sorted[sorted.length - 1 - skipped]];
  const margin = (high - low || Math.abs(high) || 1) / 4;
  const stillFits = before !== undefined && before.min < low && high < before.max;
  if (stillFits && before.max - before.min < 12 * margin) {
    return before;
  }
  return { min: low - margin, max: high + margin };
}

/**
 * @param {Range[]} ranges
 * @returns {Point[]}
 */
function gridOver([across, up]) {
  /** @type {(range: Range, step: number) => number} */
  const at = ({ min, max }, step) => min + ((max - min) * step) / (GRID_SIDE - 1);
  return Array.from({ length: GRID_SIDE ** 2 }, (_, k) =>
    ({ x: at(across, k % GRID_SIDE), y: at(up, Math.floor(k / GRID_SIDE)) }));
}

/**
 * Where the one score reaches the threshold, or where each class stops beating the best of the others.
 * @param {Point[]} grid
 * @param {number[][]} scores for each point
 * @param {number} threshold a probability
 */
function boundaryOf(grid, scores, threshold) {
  const cutoff = Math.log(threshold / (1 - threshold));
  /** @type {(own: number[], k: number) => number} */
  const lead = (own, k) => own[k] - (own.length > 1 ? Math.max(...own.filter((_, other) => other !== k)) : cutoff);
  return scores[0].flatMap((_, k) => zeroContour(grid, scores.map((own) => lead(own, k))));
}

/**
 * @param {Scatter} scatter
 * @param {import("./format.mjs").Label[]} classes
 * @returns {import("./charts.mjs").Series[]}
 */
function examplesByClass({ features: [across, up], labels }, classes) {
  return classes.map((label, k) => ({
    label: classes.length <= 2 * INKS ? labelText(label).replace(/^(.{20}).{2,}$/su, "$1…") : "",
    data: labels.flatMap((own, i) =>
      labelKey(own) === labelKey(label) ? [{ x: across.values[i], y: up.values[i] }] : []),
    backgroundColor: colour(`class-${k % INKS}`),
    borderColor: colour(`class-${k % INKS}`),
    pointStyle: SHAPES[k % SHAPES.length],
    pointRadius: 2.5,
  }));
}

/**
 * @param {Point[]} data
 * @param {string} borderColor
 * @param {number} borderWidth
 * @returns {import("./charts.mjs").Series}
 */
function lineOf(data, borderColor, borderWidth) {
  return { label: "", data, showLine: true, pointRadius: 0, pointHoverRadius: 0, borderColor, borderWidth, clip: 0,
           borderCapStyle: "round" };
}

/**
 * @param {string} model
 * @returns {import("./model.mjs").Panel}
 */
export function boundaryPanel(model) {
  const plot = new Plot("chart tall");
  const remark = hint("");
  const root = card("Decision boundary", plot.root, remark);
  /** @type {Point[][]} the newest first */
  let trail = [];
  /** @type {Range[]} */
  let ranges = [];
  let epoch = 0;
  return {
    root,
    async show(stats, { scatter }) {
      root.hidden = scatter === undefined || stats.classes.length > MOST_CLASSES;
      if (scatter === undefined || root.hidden) {
        return;
      }
      ranges = scatter.features.map(({ values }, axis) => rangeOf(values, ranges[axis]));
      const grid = gridOver(ranges);
      const indices = scatter.features.map(({ index }) => index);
      const examples = grid.map(({ x, y }) => ({ indices, values: [x, y] }));
      const { scores } = await call(model, "predict", { examples });
      const lists = scores.map((/** @type {number | number[]} */ own) => [own].flat());
      const boundary = boundaryOf(grid, lists, stats.threshold ?? 0.5);
      setText(remark, REMARK + (stats.threshold ? ` It lies at the threshold, ${percent(stats.threshold)}.` : ""));
      const hasMoved = JSON.stringify(boundary) !== JSON.stringify(trail[0]);
      trail = [boundary, ...trail.slice(hasMoved ? 0 : 1)].slice(0, epoch === stats.epoch ? TRAIL : 1);
      epoch = stats.epoch;
      const [across, up] = scatter.features.map(({ name, index }) => name ?? `feature ${index}`);
      plot.show(() => ({
        series: [lineOf(boundary, colour("text"), 2.5), ...examplesByClass(scatter, stats.classes),
                 lineOf(trail.slice(1).flat(), `${colour("muted")}55`, 1)],
        x: { title: across, ...ranges[0] },
        y: { title: up, ...ranges[1] },
        description: `The decision boundary over ${across} and ${up}, with the latest examples.`,
      }));
    },
    close: () => plot.close(),
  };
}
