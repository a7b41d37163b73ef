// Choosing or typing one of a model's classes.

import { parseJson } from "./api.mjs";
import { element, renderer } from "./dom.mjs";
import { compareNames, labelKey, labelText } from "./format.mjs";

/** @typedef {import("./format.mjs").Label} Label */

/**
 * A class of the model if one is spelt so. A new one is an integer if it looks like one and all the others are.
 * @param {string} typed
 * @param {Label[]} classes
 * @returns {Label}
 */
export function readLabel(typed, classes) {
  const isInteger = /^-?(0|[1-9]\d*)$/.test(typed) && classes.every((label) => typeof label !== "string");
  return classes.find((label) => labelText(label) === typed) ?? (isInteger ? parseJson(typed) : typed);
}

/**
 * The choice lasts for as long as the model has that class.
 * @param {string} title
 * @param {string} none the words for no choice
 */
export function classPicker(title, none) {
  const root = element("select", { "aria-label": title });
  const showOptions = renderer(root, (/** @type {Label[]} */ classes) => [
    element("option", { value: "" }, none),
    ...[...classes].sort((a, b) => compareNames(labelText(a), labelText(b)))
      .map((label) => element("option", { value: labelKey(label) }, labelText(label))),
  ]);
  return {
    root,
    /** @returns {Label | undefined} */
    chosen: () => (root.value === "" ? undefined : parseJson(root.value)),
    /** @param {Label[]} classes */
    show(classes) {
      const before = root.value;
      showOptions(classes);
      if (root.value !== before && classes.some((label) => labelKey(label) === before)) {
        root.value = before;
      }
    },
  };
}
