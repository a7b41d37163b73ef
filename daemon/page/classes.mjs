// Renaming, merging and removing a model's classes.

import { call } from "./api.mjs";
import { button, card, element, form, hint, quoted, renderer } from "./dom.mjs";
import { labelKey, labelText } from "./format.mjs";
import { Outcome } from "./outcome.mjs";
import { classPicker, readLabel } from "./picker.mjs";
import { rollbackButton } from "./rollback.mjs";

/** @typedef {import("./format.mjs").Label} Label */

class ClassEditor {
  /**
   * @param {string} model
   * @param {() => void} refresh
   */
  constructor(model, refresh) {
    this.model = model;
    /** @type {Label[]} */
    this.classes = [];
    this.outcome = new Outcome(refresh);
    this.picker = classPicker("The class to change", "Choose a class");
    this.picker.root.required = true;
    this.name = element("input",
      { list: "merge-into", "aria-label": "Its new name", placeholder: "New name", autocomplete: "off" });
    this.name.required = true;
    const suggestions = element("datalist", { id: "merge-into" });
    this.showSuggestions = renderer(suggestions, (/** @type {Label[]} */ classes) =>
      classes.map((label) => element("option", { value: labelText(label) })));
    const actions =
      element("div", { class: "row" }, element("button", {}, "Rename"), button("Remove", () => this.remove()));
    this.root = card("Change a class",
      form("row", () => this.rename(), this.picker.root, this.name, suggestions, actions),
      hint("Giving it the name of another class merges the two."), this.outcome.root);
  }

  /** @param {import("./api.mjs").Stats} stats */
  show({ classes, shadows }) {
    this.classes = classes;
    this.root.hidden = shadows !== undefined || classes.length === 0;
    this.picker.show(classes);
    this.showSuggestions(classes);
  }

  /** @param {Label} label */
  has(label) {
    return this.classes.some((own) => labelKey(own) === labelKey(label));
  }

  rename() {
    const old = this.picker.chosen();
    if (old === undefined) {
      return;
    }
    const wanted = readLabel(this.name.value.trim(), this.classes);
    const [from, to] = [labelText(old), labelText(wanted)];
    const key = typeof old === "string" ? old : from;
    const request = { rename: { [key]: wanted } };
    if (labelKey(old) === labelKey(wanted)) {
      this.outcome.refuse("It has that name already.");
    } else if (key !== old && this.has(key)) {
      // JSON's keys are strings, so the daemon would take this one for the other class.
      this.outcome.refuse(`First rename the class ${labelText(key)}, which is spelt like this one.`);
    } else if (this.has(wanted)) {
      this.change(`Merge the class ${from} of ${this.model} into ${to}?`, request,
        [quoted(from), " is now part of ", quoted(to)]);
    } else {
      this.change(`Rename the class ${from} of ${this.model} to ${to}?`, request,
        [quoted(from), " is now ", quoted(to)]);
    }
  }

  remove() {
    const old = this.picker.chosen();
    if (old === undefined) {
      this.picker.root.reportValidity();
      return;
    }
    this.change(`Remove the class ${labelText(old)} from ${this.model}, with all that it has learned of it?`,
      { remove: [old] }, [quoted(labelText(old)), " has been removed"]);
  }

  /**
   * @param {string} question
   * @param {object} request
   * @param {import("./dom.mjs").Child[]} news
   */
  change(question, request, news) {
    if (!confirm(`${question} Clients should stop sending the old label.`)) {
      return;
    }
    this.outcome.attempt(async () => {
      const { undo } = await call(this.model, "classes", request);
      this.name.value = "";
      return [...news, ". ", undo ? rollbackButton(this.model, undo, this.outcome, `Roll back to ${undo}`) : ""];
    });
  }
}

/**
 * @param {string} model
 * @param {() => void} refresh
 * @returns {import("./model.mjs").Panel}
 */
export function classesPanel(model, refresh) {
  return new ClassEditor(model, refresh);
}
