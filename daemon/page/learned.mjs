// What a model has learned: its strongest features, for any class or for one.
//
// The daemon walks the whole model to find them, so they do not follow every version as the other panels do.

import { call, chooses, describe, hasClasses, isBinary } from "./api.mjs";
import { barRow, signedRows } from "./bars.mjs";
import { button, card, element, hint, quoted, setText } from "./dom.mjs";
import { featureName, labelText, measurement, several } from "./format.mjs";
import { classPicker } from "./picker.mjs";

/** @typedef {import("./api.mjs").Stats} Stats */
/** @typedef {import("./format.mjs").Label} Label */
/** @typedef {{feature: string | number, weight: number, strength: number, class: Label}} Feature */

const MOST_FEATURES = 15;
const RELOAD_MS = 10000;

/**
 * Whether the strengths take in trees, in which a feature has no one direction.
 * @param {Stats} stats
 * @param {Label | undefined} chosen
 */
function isBent(stats, chosen) {
  return chosen === undefined && stats.forest?.serves === true;
}

/** @param {Feature[]} features */
function unsignedRows(features) {
  return features.map(({ feature, strength }) =>
    barRow(featureName(feature), { from: 0, size: strength / features[0].strength }, measurement(strength)));
}

/**
 * @param {Feature[]} features
 * @param {boolean} namesClasses
 */
function featureRows(features, namesClasses) {
  const rows = signedRows(features.map(({ feature, weight, strength }) =>
    ({ name: featureName(feature), value: weight < 0 ? -strength : strength })));
  features.forEach(({ weight, class: label }, k) => {
    rows[k].title = `Its weight is ${Number(weight.toPrecision(4))}`;
    if (namesClasses) {
      rows[k].children[0].append(" ",
        element("span", { class: "hint" }, weight < 0 ? "against " : "for ", quoted(labelText(label))));
    }
  });
  return rows;
}

/**
 * @param {Feature[]} features
 * @param {Stats} stats
 * @param {Label | undefined} chosen
 */
function caption(features, stats, chosen) {
  if (features.length === 0) {
    return [chosen === undefined ? "No feature has a weight yet." : "No feature speaks for that class yet."];
  }
  if (isBent(stats, chosen)) {
    return ["A bar is how far the feature moves a score either way, through the trees and the linear part."];
  }
  const words = ["A bar is how far the feature moves a score."];
  if (features.some(({ feature }) => typeof feature === "number")) {
    words.push(" One with a number came without a name, or the model has not kept it.");
  }
  if (!hasClasses(stats)) {
    return [`Those to the left lower the ${chooses(stats) ? "reward" : "number"}, and those to the right raise it. `,
            ...words];
  }
  if (chosen !== undefined || !isBinary(stats)) {
    return words;
  }
  const [negative, positive] = stats.classes.map((label) => quoted(labelText(label)));
  return ["Those to the left speak for ", negative, ", and those to the right for ", positive, ". ", ...words];
}

class Learned {
  /** @param {string} model */
  constructor(model) {
    this.model = model;
    /** @type {Stats | undefined} */
    this.stats = undefined;
    /** @type {Stats | undefined} as they were at the last request */
    this.loadedFor = undefined;
    this.loadedAt = 0;
    this.requests = 0;

    this.picker = classPicker("The class that they speak for", "All classes");
    this.picker.root.addEventListener("change", () => this.load());
    this.age = hint("");
    this.bars = element("div", { class: "bars", role: "list", "aria-label": "Features" });
    this.caption = hint("");
    this.problem = element("p", { class: "problem", role: "alert" });
    this.root = card("What it learned",
      element("div", { class: "row" }, this.picker.root, button("Refresh", () => this.load()), this.age),
      this.bars, this.caption, this.problem);
  }

  /** @param {Stats} stats */
  show(stats) {
    const before = this.loadedFor;
    this.stats = stats;
    this.picker.show(stats.classes);
    this.picker.root.hidden = !hasClasses(stats) || stats.forest !== undefined;
    if (before === undefined || before.epoch !== stats.epoch || before.feature_names !== stats.feature_names) {
      this.load();
    } else if (before.version !== stats.version && performance.now() - this.loadedAt > RELOAD_MS) {
      this.load();
    }
  }

  async load() {
    const { stats } = this;
    if (stats === undefined) {
      return;
    }
    const request = ++this.requests;
    const chosen = this.picker.chosen();
    this.loadedFor = stats;
    this.loadedAt = Infinity; // a slow walk must not have another queued behind it
    const reply = await call(this.model, "features", { top: MOST_FEATURES, class: chosen })
      .catch((error) => ({ problem: describe(error) }));
    if (request !== this.requests) {
      return;
    }
    this.loadedAt = performance.now();
    const features = reply.features ?? [];
    const namesClasses = chosen === undefined && !isBinary(stats) && hasClasses(stats);
    const rows = isBent(stats, chosen) ? unsignedRows(features) : featureRows(features, namesClasses);
    this.bars.replaceChildren(...rows);
    this.caption.replaceChildren(...(reply.problem ? [] : caption(reply.features, stats, chosen)));
    setText(this.age, reply.problem ? "" : `After ${several(stats.examples, "example")}`);
    setText(this.problem, reply.problem ?? "");
  }
}

/**
 * @param {string} model
 * @returns {import("./model.mjs").Panel}
 */
export function learnedPanel(model) {
  return new Learned(model);
}
