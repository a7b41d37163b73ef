// The daemon's HTTP interface, as docs/http.md describes it. Paths are relative, so a proxy may add a prefix.

/** @typedef {import("./format.mjs").Label} Label */
/** @typedef {import("./format.mjs").Figure} Figure */

/**
 * @typedef {object} Quality
 * @property {number} examples
 * @property {Figure} [error] these five are for classes, the next three for numbers, and the rest for choices
 * @property {Figure} [baseline]
 * @property {Figure} [log_loss]
 * @property {Figure} [baseline_log_loss]
 * @property {Figure} [auc]
 * @property {Figure} [rmse]
 * @property {Figure} [baseline_rmse]
 * @property {Figure} [coverage]
 * @property {Figure} [mean_reward]
 * @property {Figure} [uniform_reward]
 */

/** @typedef {{mean: number | null, lower: number | null, upper: number | null, verdict?: string}} Estimate */

/**
 * @typedef {object} Estimates
 * @property {number} examples
 * @property {Estimate} earned
 * @property {Estimate} uniform
 * @property {Estimate} first_action
 * @property {string} message
 */

/** @typedef {{kind: string, field: string | null, message: string, restore_point: string | null}} Alarm */

/**
 * @typedef {object} Field
 * @property {string} type
 * @property {number} present
 * @property {number} [present_in_predictions]
 * @property {number} [min]
 * @property {number} [max]
 * @property {number} [new_categories]
 */

/**
 * @typedef {object} Comparison
 * @property {string} shadow
 * @property {string} shadowed
 * @property {"better" | "worse" | "undecided"} verdict
 * @property {number} examples
 * @property {"brier" | "error" | "squared_error"} measure
 * @property {number | null} difference
 * @property {number | null} lower
 * @property {number | null} upper
 * @property {Figure} [error]
 * @property {Figure} [shadowed_error]
 * @property {Figure} [rmse]
 * @property {Figure} [shadowed_rmse]
 * @property {number} missed
 * @property {boolean} displaced
 */

/**
 * One that is not in force is absent from `stats`, and null in the reply to `configure`.
 * @typedef {object} LiveSettings
 * @property {number | null} [threshold]
 * @property {number | null} [min_precision]
 * @property {number | null} [abstain_below]
 * @property {number | null} [max_features]
 * @property {boolean} [feature_names]
 */

/** @typedef {ModelState & LiveSettings} Stats */

/**
 * @typedef {object} ModelState
 * @property {"classify" | "regress" | "choose"} task
 * @property {{choices?: Estimates, logged?: Estimates}} [estimates]
 * @property {number} [interval]
 * @property {{serves: boolean, leaves: number}} [forest]
 * @property {string} algorithm
 * @property {Label[]} classes
 * @property {boolean} open
 * @property {string[]} chosen
 * @property {Record<string, string>} roles
 * @property {number} examples
 * @property {number} epoch
 * @property {number} memory_bytes
 * @property {Quality} recent
 * @property {number} version
 * @property {number} features
 * @property {Alarm[]} alarms
 * @property {Record<string, Field>} [fields]
 * @property {{share: Figure, error: Figure}} [abstention]
 * @property {string} [shadows]
 * @property {Comparison} [comparison]
 * @property {Comparison[]} [shadowed_by]
 * @property {{waiting: number, held: number}} keys
 * @property {{tag: string, time: number, examples: number}[]} restore_points
 * @property {{columns?: unknown}} [notes]
 */

/** @typedef {{actual: Label, predicted: Label | null, count: number}} ConfusionCell */
/** @typedef {{features: {index: number, name?: string, values: number[]}[], labels: Label[]}} Scatter */
/** @typedef {{actual: number, value: number, lower: number, upper: number}} Answer */
/** @typedef {{curve: Quality[], confusion?: ConfusionCell[], answers?: Answer[], scatter?: Scatter}} History */
/** @typedef {{feature: string | number, value: number, contribution: number}} Reason */

/**
 * @typedef {object} Prediction
 * @property {(Label | null)[]} labels
 * @property {(number | number[])[]} scores
 * @property {(number | number[])[]} [probabilities]
 * @property {Label[]} [classes]
 * @property {Reason[][]} explanations
 */

/** @typedef {{values: number[], lower: number[], upper: number[], explanations: Reason[][]}} NumberPrediction */

/** @param {Stats} stats */
export function predictsNumbers(stats) {
  return stats.task === "regress";
}

/** @param {Stats} stats */
export function chooses(stats) {
  return stats.task === "choose";
}

/** @param {Stats} stats */
export function hasClasses(stats) {
  return stats.task === "classify";
}

/** @param {Stats} stats */
export function isBinary(stats) {
  return !stats.open && stats.classes.length === 2;
}

/** @param {Stats} stats */
export function givesProbabilities(stats) {
  return stats.recent.log_loss !== undefined;
}

/**
 * Tells one model's alarms apart as the daemon does.
 * @param {Alarm} alarm
 */
export function alarmKey({ kind, field }) {
  return JSON.stringify([kind, field]);
}

/** The daemon has answered, and said no. Any other error means that it has not answered. */
export class Refusal extends Error {
  /** @param {{code: string, message: string}} error */
  constructor(error) {
    super(error.message);
    this.code = error.code;
  }
}

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Refusal ? `The daemon refused: ${error.message}.` : "The daemon did not answer.";
}

export function hasToken() {
  return sessionStorage.getItem("token") !== null;
}

/** @param {string | null} token */
export function keepToken(token) {
  if (token === null) {
    sessionStorage.removeItem("token");
  } else {
    sessionStorage.setItem("token", token);
  }
}

/**
 * Keeps an integer of over 53 bits exact, such as an id or a label, in a browser that can.
 * @param {string} text
 * @returns {any}
 */
export function parseJson(text) {
  const { rawJSON } = /** @type {{rawJSON?: (text: string) => object}} */ (JSON);
  if (rawJSON === undefined || !/(?<![.\d])\d{16}/.test(text)) {
    return JSON.parse(text);
  }
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const revive = (_, value, context) => {
    const source = context?.source ?? "";
    return /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? rawJSON(source) : value;
  };
  return JSON.parse(text, revive);
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
export async function send(path, options) {
  const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem("token")}` } : undefined;
  const response = await fetch(`v1/${path}`, { ...options, headers, cache: "no-store" });
  if (!response.ok) {
    const reply = await response.json().catch(() => undefined); // a proxy may have answered in its place
    throw reply?.error?.code ? new Refusal(reply.error) : new Error(`Failed to fetch: status ${response.status}`);
  }
  return response;
}

/**
 * @param {string} model
 * @param {string} operation
 * @param {object} [fields]
 * @returns {Promise<any>}
 */
export async function call(model, operation, fields = {}) {
  const path = `models/${encodeURIComponent(model)}/${operation}`;
  const response = await send(path, { method: "POST", body: JSON.stringify(fields) });
  return parseJson(await response.text());
}

/**
 * @param {string} model
 * @param {object} settings
 */
export async function create(model, settings) {
  await send(`models/${encodeURIComponent(model)}`, { method: "PUT", body: JSON.stringify(settings) });
}

/** @type {Promise<Record<string, {description?: string, enum?: string[], "x-regress"?: string[]}>> | undefined} */
let described;

/** The settings that `create` takes, from the daemon's description of itself. */
export function describedSettings() {
  described ??= fetch("openapi.json")
    .then((response) => response.json())
    .then(({ paths }) => paths["/v1/models/{model}"].put.requestBody.content["application/json"].schema.properties)
    .catch((error) => {
      described = undefined;
      throw error;
    });
  return described;
}
