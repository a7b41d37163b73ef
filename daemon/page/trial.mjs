// Trying an example: its prediction, and then teaching the model its right label or number.

import { call, chooses, describe, predictsNumbers } from "./api.mjs";
import { button, card, element, form, hint, quoted, renderer, setText } from "./dom.mjs";
import { readExample, suggestExample } from "./example.mjs";
import { labelKey, labelText, quantity } from "./format.mjs";
import { readLabel } from "./picker.mjs";
import { renderValue, renderVerdict, standingsOf, strength } from "./verdict.mjs";

/** @typedef {import("./format.mjs").Label} Label */
/** @typedef {import("./api.mjs").Prediction} Prediction */

const MOST_BUTTONS = 8;

class Trial {
  /**
   * @param {string} model
   * @param {() => void} refresh
   */
  constructor(model, refresh) {
    this.model = model;
    this.refresh = refresh;
    /** @type {import("./api.mjs").Stats | undefined} */
    this.stats = undefined;
    /** @type {import("./api.mjs").Scatter | undefined} */
    this.scatter = undefined;
    /** @type {object | undefined} the example whose prediction is on show */
    this.shown = undefined;

    this.input = element("textarea", { rows: "2", "aria-label": "Example", spellcheck: "false", required: "" });
    this.reading = hint("Text, name=value pairs, a row of the model's table, or JSON.");
    this.problem = element("p", { class: "problem", role: "alert" });
    this.verdict = element("div", { class: "stack", "aria-live": "polite" });
    this.outcome = element("p", { class: "status good", role: "status" });
    this.invitation = element("h3");
    this.teaching = element("div", { class: "stack" }, this.invitation);
    this.result = element("div", { class: "stack", hidden: "" }, this.verdict, this.teaching);
    const asking = form("stack", () => this.attempt(() => this.ask()), this.input,
      element("div", { class: "row" }, element("button", { class: "primary" }, "Predict"), this.reading));
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
        event.preventDefault();
        asking.requestSubmit();
      }
    });
    // Otherwise a label could go to the example from before the edit.
    this.input.addEventListener("input", () => this.forget());
    this.root = card("Try an example", asking, this.result, this.problem);

    const buttons = element("div", { class: "row" });
    this.showButtons = renderer(buttons, (/** @type {Label[]} */ classes) => classes.map((label) =>
      button(quoted(labelText(label)), () => this.attempt(() => this.teach(label)))));
    const suggestions = element("datalist", { id: "classes" });
    this.showSuggestions = renderer(suggestions, (/** @type {Label[]} */ classes) =>
      classes.map((label) => element("option", { value: labelText(label) })));
    this.label = element("input", { list: "classes", "aria-label": "Label", autocomplete: "off", required: "" });
    this.typing = form("row", () => this.attempt(() => this.teachTyped()), this.label, suggestions,
      element("button", {}, "Teach"));
    this.teaching.append(buttons, this.typing, this.outcome);
  }

  /**
   * @param {import("./api.mjs").Stats} stats
   * @param {import("./api.mjs").History} history
   */
  show(stats, { scatter }) {
    const areFew = stats.classes.length <= MOST_BUTTONS;
    this.root.hidden = chooses(stats);
    this.stats = stats;
    this.scatter = scatter;
    this.input.placeholder = suggestExample(stats, scatter);
    this.showButtons(areFew ? stats.classes : []);
    this.showSuggestions(areFew ? [] : stats.classes);
    this.teaching.hidden = stats.shadows !== undefined; // a shadow learns only what its model does
    const isNumber = predictsNumbers(stats);
    setText(this.invitation, `Teach it the right ${isNumber ? "number" : "label"}`);
    this.typing.hidden = areFew && !stats.open && !isNumber;
    const ofClasses = areFew ? "A new class" : "A class";
    Object.assign(this.label, isNumber ? { type: "number", step: "any", placeholder: "A number" }
                                       : { type: "text", placeholder: ofClasses });
  }

  forget() {
    this.shown = undefined;
    this.result.hidden = true;
    setText(this.outcome, "");
  }

  /** @param {() => Promise<void>} action */
  async attempt(action) {
    setText(this.problem, "");
    try {
      await action();
    } catch (error) {
      setText(this.problem, error instanceof SyntaxError ? `That is not JSON. ${error.message}.` : describe(error));
    }
  }

  /**
   * @param {object} example
   * @returns {Promise<Prediction & import("./api.mjs").NumberPrediction>}
   */
  predict(example) {
    return call(this.model, "predict", { ...example, explain: 8 });
  }

  async ask() {
    const typed = this.input.value;
    if (this.stats === undefined) {
      return;
    }
    this.forget();
    const { fields, form: reading } = readExample(typed, this.stats, this.scatter);
    const prediction = await this.predict(fields);
    if (this.input.value === typed) {
      this.shown = fields;
      setText(this.reading, `Read as ${reading}.`);
      const render = predictsNumbers(this.stats) ? renderValue : renderVerdict;
      this.verdict.replaceChildren(...render(prediction, this.stats));
      this.result.hidden = false;
    }
  }

  teachTyped() {
    if (this.stats !== undefined && predictsNumbers(this.stats)) {
      return this.teach(this.label.valueAsNumber);
    }
    return this.teach(readLabel(this.label.value.trim(), this.stats?.classes ?? []));
  }

  /** @param {Label} label or the number */
  async teach(label) {
    const { shown: example, stats } = this;
    if (example === undefined || stats === undefined) {
      return;
    }
    const before = await this.predict(example);
    await call(this.model, "learn", { ...example, y: label });
    this.refresh();
    const after = await this.predict(example);
    if (this.shown !== example) {
      return;
    }
    if (predictsNumbers(stats)) {
      this.verdict.replaceChildren(...renderValue(after, stats));
      const [from, to] = [before, after].map(({ values }) => quantity(values[0]));
      setText(this.outcome, `Learned as ${labelText(label)}. The prediction ` +
                            (from === to ? `stays at ${to}.` : `went from ${from} to ${to}.`));
      return;
    }
    const [was, now] = [before, after].map((prediction) =>
      standingsOf(prediction, stats.classes).find((standing) => labelKey(standing.label) === labelKey(label)));
    this.verdict.replaceChildren(...renderVerdict(after, stats));
    this.outcome.replaceChildren("Learned as ", quoted(labelText(label)), describeChange(was, now));
  }
}

/**
 * @param {import("./verdict.mjs").Standing | undefined} was
 * @param {import("./verdict.mjs").Standing | undefined} now
 */
function describeChange(was, now) {
  if (now === undefined || strength(now) === "too new") {
    return ". That class is new, and is predicted once it has a few examples.";
  }
  const subject = `. That class's ${now.probability === undefined ? "score" : "probability"}`;
  if (was === undefined || strength(was) === "too new") {
    return `${subject} is now ${strength(now)}.`;
  }
  if (strength(was) === strength(now)) {
    return `${subject} stays at ${strength(now)}.`;
  }
  return `${subject} went from ${strength(was)} to ${strength(now)}.`;
}

/**
 * @param {string} model
 * @param {() => void} refresh
 * @returns {import("./model.mjs").Panel}
 */
export function trialPanel(model, refresh) {
  return new Trial(model, refresh);
}
