// The daemon's HTTP interface, as docs/http.md describes it. Paths are relative, so a proxy may add a prefix.

/** @typedef {import("./format.mjs").Label} Label */
/** @typedef {import("./format.mjs").Figure} Figure */

/**
 * @typedef {object} Quality
 * @property {number} examples
 * @property {Figure} error
 * @property {Figure} baseline
 * @property {Figure} [log_loss]
 * @property {Figure} [baseline_log_loss]
 * @property {Figure} [auc]
 */

/**
 * @typedef {object} Stats
 * @property {string} algorithm
 * @property {Label[]} classes
 * @property {boolean} open
 * @property {string[]} chosen
 * @property {Record<string, string>} roles
 * @property {number} examples
 * @property {number} epoch
 * @property {number} memory_bytes
 * @property {Quality} recent
 * @property {{message: string}[]} alarms
 * @property {{waiting: number}} keys
 * @property {{tag: string, time: number, examples: number}[]} restore_points
 * @property {{columns?: unknown}} [notes]
 */

/** @typedef {{actual: Label, predicted: Label | null, count: number}} ConfusionCell */
/** @typedef {{features: {index: number, name?: string, values: number[]}[], labels: Label[]}} Scatter */
/** @typedef {{curve: Quality[], confusion: ConfusionCell[], scatter?: Scatter}} History */
/** @typedef {{feature: string | number, value: number, contribution: number}} Reason */

/**
 * @typedef {object} Prediction
 * @property {(Label | null)[]} labels
 * @property {(number | number[])[]} scores
 * @property {(number | number[])[]} [probabilities]
 * @property {Label[]} [classes]
 * @property {Reason[][]} explanations
 */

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
