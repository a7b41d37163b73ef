// Turns what a person has typed or pasted into an example. The daemon then reads each field by the model's roles.

import { parseJson } from "./api.mjs";

/** @typedef {import("./api.mjs").Stats} Stats */
/** @typedef {import("./api.mjs").Scatter} Scatter */
/** @typedef {{fields: object, form: string}} Example `form` says in words how it was read */
/** @typedef {{name: string, role: string}} Column */

const EXAMPLE_KEYS = ["x", "text", "indices", "values"];
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/**
 * A whole example has `x`, `text` or `indices`, and perhaps a label, which is left out. Any other object is the fields.
 * @param {string} typed
 * @returns {Example}
 */
function readJson(typed) {
  const value = parseJson(typed);
  const keys = Object.keys(value);
  const hasOnlyOwnKeys = keys.every((key) => [...EXAMPLE_KEYS, "y", "weight", "key"].includes(key));
  const hasFeatures = "x" in value ? typeof value.x === "object" : "text" in value || "indices" in value;
  if (!hasOnlyOwnKeys || !hasFeatures) {
    return { fields: { x: value }, form: Array.isArray(value) ? "a list of numbers" : "fields in JSON" };
  }
  const entries = Object.entries(value).filter(([key]) => EXAMPLE_KEYS.includes(key));
  return { fields: Object.fromEntries(entries), form: "an example in JSON" };
}

/**
 * The columns of the table that `percept learn` has read into the model, if any.
 * @param {Stats} stats
 * @returns {Column[]}
 */
function columnsOf(stats) {
  const columns = stats.notes?.columns;
  return Array.isArray(columns) && columns.every((column) => typeof column?.name === "string") ? columns : [];
}

/**
 * @param {string} line
 * @param {string} delimiter
 */
function splitRow(line, delimiter) {
  const cell = new RegExp(`${delimiter}(?: *"((?:[^"]|"")*)" *(?=${delimiter}|$)|([^${delimiter}]*))`, "g");
  return [...(delimiter + line).matchAll(cell)].map(([, inQuotes, plain]) => plain ?? inQuotes.replaceAll('""', '"'));
}

/**
 * A field with a role keeps its spelling, and any other that looks like a number is one.
 * @param {[string, string][]} pairs
 * @param {Stats} stats
 */
function namedFields(pairs, stats) {
  return Object.fromEntries(pairs.map(([name, value]) => {
    const hasRole = Object.hasOwn(stats.roles, name.toLowerCase());
    return [name, !hasRole && NUMBER.test(value) ? Number(value) : value];
  }));
}

/**
 * A row of that table, with or without its label.
 * @param {string} typed
 * @param {Stats} stats
 * @returns {Example | undefined}
 */
function readRow(typed, stats) {
  const all = columnsOf(stats);
  const unlabelled = all.filter((column) => column.role !== "label");
  if (unlabelled.every((column) => ["text", "ignored", "weight"].includes(column.role))) {
    return undefined; // a sentence with a comma would pass for a row
  }
  for (const delimiter of ["\t", ",", ";"]) {
    const cells = splitRow(typed, delimiter);
    const columns = [all, unlabelled].find(({ length }) => length === cells.length);
    if (columns !== undefined) {
      const cellsByName = columns.map(({ name }, k) => /** @type {[string, string]} */ ([name, cells[k].trim()]));
      const features = cellsByName.filter((_, k) => !["label", "weight"].includes(columns[k].role));
      return { fields: { x: namedFields(features, stats) }, form: "a row of the model's table" };
    }
  }
  return undefined;
}

/**
 * Pairs such as `size=3`, on lines of their own or between commas or spaces.
 * Names that are all digits are indices, which may also be written as in LIBSVM, `3:0.5`.
 * @param {string} typed
 * @param {Stats} stats
 * @returns {Example | undefined}
 */
function readPairs(typed, stats) {
  const words = typed.trim().split(/[\s,]+/).map((word) => word.replace(/^(\d+):(?=[-+.\d]+$)/, "$1="));
  const pieces = words.every((word) => word.includes("=")) ? words : typed.split(/\n+|,(?=[^=,\n]+=)/);
  const matches = pieces.map((piece) => /^([^=]+)=(.*)$/s.exec(piece.trim()));
  const pairs = matches.map((match) => /** @type {[string, string]} */ ([match?.[1].trim(), match?.[2].trim()]));
  /** @param {string | undefined} name */
  const isName = (name) => name !== undefined && (/^[^\s:/?]+$/.test(name) || name.toLowerCase() in stats.roles);
  if (!pairs.every(([name]) => isName(name))) {
    return undefined;
  }
  if (pairs.every(([name, value]) => /^\d+$/.test(name) && NUMBER.test(value) && !(name in stats.roles))) {
    const [indices, values] = [0, 1].map((side) => pairs.map((pair) => Number(pair[side])));
    return { fields: { indices, values }, form: "features by their indices" };
  }
  return { fields: { x: namedFields(pairs.filter(([, value]) => value !== ""), stats) }, form: "named fields" };
}

/**
 * Two numbers, for a model of two features.
 * @param {string} typed
 * @param {Scatter | undefined} scatter
 * @returns {Example | undefined}
 */
function readPoint(typed, scatter) {
  const cells = typed.trim().replace(/^\[(.*)\]$/s, "$1").trim().split(/[\s,;]+/);
  if (scatter === undefined || cells.length !== 2 || !cells.every((cell) => NUMBER.test(cell))) {
    return undefined;
  }
  const indices = scatter.features.map(({ index }) => index);
  return { fields: { indices, values: cells.map(Number) }, form: "a point on the two axes" };
}

/**
 * Throws a SyntaxError for what starts as JSON and is not.
 * @param {string} typed
 * @param {Stats} stats
 * @param {Scatter | undefined} scatter
 * @returns {Example}
 */
export function readExample(typed, stats, scatter) {
  const point = readPoint(typed, scatter);
  if (point !== undefined) {
    return point;
  }
  if (/^\s*(\{\s*["'}]|\[[-+.,\de\s]*\]\s*$)/.test(typed)) {
    return readJson(typed);
  }
  const lines = typed.replace(/^\n+|\n+$/g, "");
  return readPairs(lines, stats) ?? readRow(lines, stats) ?? { fields: { text: typed }, form: "text" };
}

/**
 * Something to show in the empty box, with the model's own fields if they are known.
 * @param {Stats} stats
 * @param {Scatter | undefined} scatter
 */
export function suggestExample(stats, scatter) {
  if (scatter !== undefined) {
    return scatter.features.map(({ name, index }) => `${name ?? index}=1.5`).join(", ");
  }
  const names = Object.keys(stats.roles).filter((name) => stats.roles[name] !== "ignored");
  return names.slice(0, 4).map((name) => `${name}=…`).join(", ") || "Some words, or fields such as size=3, city=Oslo";
}
