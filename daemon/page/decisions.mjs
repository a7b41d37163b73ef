// The settings that a live model can change: how it decides, and what it keeps.
//
// Only what the user has edited is sent. min_precision keeps moving another setting, and to send that one's value back
// would fix it there.

import { call, givesProbabilities, isBinary } from "./api.mjs";
import { card, element, form, hint, quoted, renderer, setText } from "./dom.mjs";
import { count, labelText, percent, several } from "./format.mjs";
import { Outcome } from "./outcome.mjs";

/** @typedef {import("./api.mjs").Stats} Stats */
/** @typedef {import("./api.mjs").LiveSettings} LiveSettings */

/** @type {(keyof LiveSettings)[]} */
export const LIVE_SETTINGS = ["threshold", "min_precision", "abstain_below", "max_features", "feature_names"];

/**
 * What each setting does in this model. One that it cannot have is left out.
 * @param {Stats} stats
 * @returns {Partial<Record<keyof LiveSettings, string[]>>} every second piece is a class
 */
function helpsFor(stats) {
  const keeping = {
    max_features: ["Past this many features, forget those seen least lately."],
    feature_names: ["Keep the names of features, to show what it learned."],
  };
  if (!givesProbabilities(stats)) {
    return keeping;
  }
  const abstaining = "Give no answer while the likeliest class has a lower probability.";
  /** @param {number | null | undefined} cutoff */
  const moved = (cutoff) => {
    const news = cutoff === 1 ? "min_precision is out of reach for now." : "min_precision is moving it.";
    return stats.min_precision == null ? "" : ` ${news} A value of your own ends that.`;
  };
  if (!isBinary(stats)) {
    return { ...keeping, abstain_below: [abstaining + moved(stats.abstain_below)],
             min_precision: ["Keep moving abstain_below so that this share of the answers is right."] };
  }
  const positive = labelText(stats.classes[1]);
  return { ...keeping, abstain_below: [abstaining],
           threshold: ["Answer ", positive, ` from this probability, instead of 0.5.${moved(stats.threshold)}`],
           min_precision: ["Keep moving threshold so that this share of the answers ", positive, " is right."] };
}

/** One setting's line of the form. It follows the daemon's value until the user touches it. */
class Control {
  /** @param {keyof LiveSettings} name */
  constructor(name) {
    this.name = name;
    this.isSwitch = name === "feature_names";
    this.input = element("input", { id: name, "aria-describedby": `${name}-help`,
      ...(this.isSwitch ? { type: "checkbox" } : { type: "number", step: "any", placeholder: "none" }) });
    this.shown = this.value();
    const help = element("p", { id: `${name}-help`, class: "hint" });
    this.showHelp = renderer(help, (/** @type {string[]} */ pieces) =>
      pieces.map((piece, k) => (k % 2 === 1 ? element("strong", {}, quoted(piece)) : piece)));
    this.root = element("div", { class: "control" }, element("label", { for: name }, name), this.input, help);
  }

  value() {
    if (this.isSwitch) {
      return this.input.checked;
    }
    return this.input.value === "" ? null : Number(this.input.value);
  }

  isEdited() {
    return this.value() !== this.shown || this.input.validity.badInput;
  }

  /** @param {LiveSettings} settings */
  reset(settings) {
    const value = settings[this.name];
    if (this.isSwitch) {
      this.input.checked = value !== false;
    } else if (typeof value === "number") {
      const isMoved = settings.min_precision != null && value < 0.999; // it then has more digits than mean anything
      this.input.value = String(isMoved ? Number(value.toPrecision(4)) : value);
    } else {
      this.input.value = "";
    }
    this.shown = this.value();
  }

  /**
   * @param {Stats} stats
   * @param {string[] | undefined} help
   */
  show(stats, help) {
    this.root.hidden = help === undefined;
    this.showHelp(help ?? []);
    if (this.root.hidden || (!this.isEdited() && document.activeElement !== this.input)) {
      this.reset(stats);
    }
  }
}

/**
 * Asks before a change that lifting the setting would not undo.
 * @param {string} model
 * @param {LiveSettings} changes
 * @param {number} features how many it has
 */
function confirmLosses(model, { max_features: limit, feature_names: keepsNames }, features) {
  const losses = [];
  if (limit != null && limit > 0 && limit < features) {
    losses.push(`forget about ${count(features - limit)} of its ${several(features, "feature")}`);
  }
  if (keepsNames === false) {
    losses.push("erase the names of its features");
  }
  return losses.length === 0 || confirm(`${model} will ${losses.join(" and ")}. Go on?`);
}

/** @param {Stats} stats */
function describeDecisions(stats) {
  if (stats.task !== "classify") {
    return "";
  }
  if (!givesProbabilities(stats)) {
    return `To set a threshold or abstain, a model needs probabilities, and ${stats.algorithm} gives none.`;
  }
  if (stats.abstention?.share == null) {
    return "";
  }
  const { share, error } = stats.abstention;
  const answers = error == null ? "" : `, and ${percent(error)} of its answers were wrong`;
  return `It abstained on ${percent(share)} of recent examples${answers}.`;
}

/**
 * @param {string} model
 * @param {() => void} refresh
 * @returns {import("./model.mjs").Panel}
 */
export function decisionsPanel(model, refresh) {
  const outcome = new Outcome(refresh);
  const controls = LIVE_SETTINGS.map((name) => new Control(name));
  const summary = element("p", { class: "status" });
  let features = 0;

  function apply() {
    const edited = controls.filter((control) => control.isEdited());
    const changes = Object.fromEntries(edited.map((control) => [control.name, control.value()]));
    if (edited.length === 0) {
      outcome.tell("You have changed nothing.");
    } else if (confirmLosses(model, changes, features)) {
      outcome.attempt(async () => {
        const settings = await call(model, "configure", changes);
        controls.forEach((control) => control.reset(settings));
        return ["These are now in force."];
      });
    }
  }

  const actions = element("div", { class: "row" }, element("button", {}, "Apply"), hint("Empty a box to lift it."));
  return {
    root: card("Decisions", summary, form("stack", apply, ...controls.map(({ root }) => root), actions), outcome.root),
    show(stats) {
      const helps = helpsFor(stats);
      features = stats.features;
      controls.forEach((control) => control.show(stats, helps[control.name]));
      setText(summary, describeDecisions(stats));
    },
  };
}
