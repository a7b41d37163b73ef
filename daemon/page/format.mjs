// Figures and labels as people read them. A figure that is not known is a dash.

/** @typedef {number | null | undefined} Figure */
/** @typedef {string | number | {rawJSON: string}} Label the last is an integer that a JavaScript number would round */

const UNKNOWN = "–";
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const brief = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const fine = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

/** As people would order them, with 9 before 10. */
export const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/** @param {Figure} value */
export function count(value) {
  return value == null ? UNKNOWN : whole.format(value);
}

/** @param {Figure} value */
export function compact(value) {
  return value == null ? UNKNOWN : short.format(value);
}

/**
 * For a narrow column: in full up to a million.
 * @param {Figure} value
 */
export function amount(value) {
  if (value != null && value < 10) {
    return brief.format(Math.round(value * 10) / 10);
  }
  return value != null && value < 1e6 ? count(value) : compact(value);
}

/** @param {Figure} share */
export function percent(share) {
  return share == null ? UNKNOWN : `${(100 * share).toFixed(1)}%`;
}

/** @param {Figure} value */
export function decimal(value) {
  return value == null ? UNKNOWN : value.toFixed(3);
}

/**
 * @param {number} value
 * @param {number} [places] after the point
 */
export function signed(value, places = 2) {
  const size = Math.abs(value);
  const isExtreme = size !== 0 && (size < 0.5 / 10 ** places || size >= 1e4);
  return (value < 0 ? "−" : "+") + (isExtreme ? size.toExponential(0) : size.toFixed(size < 100 ? places : 0));
}

/**
 * A value of a user's field, which may be of any size.
 * @param {number | {rawJSON: string}} given
 */
export function measurement(given) {
  const value = typeof given === "number" ? given : Number(given.rawJSON);
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e15)) {
    return value.toExponential(1);
  }
  return (size < 100 ? brief : size < 1e5 ? whole : short).format(value);
}

/**
 * A predicted number or an error, with digits enough to tell it from a near one.
 * @param {Figure | {rawJSON: string}} given
 */
export function quantity(given) {
  if (given == null) {
    return UNKNOWN;
  }
  const value = typeof given === "number" ? given : Number(given.rawJSON);
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e12)) {
    return value.toExponential(3);
  }
  return (size < 1e4 ? fine : whole).format(value);
}

/** @param {string | number} feature its name, or else its index */
export function featureName(feature) {
  return typeof feature === "number" ? `feature ${feature}` : feature;
}

/** @param {Figure} size */
export function bytes(size) {
  if (size == null) {
    return UNKNOWN;
  }
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  while (size >= 1000 * 1024 ** unit && unit < units.length - 1) {
    unit++;
  }
  return `${brief.format(size / 1024 ** unit)}\u00a0${units[unit]}`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function several(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * A string is put in quotes if it would pass for an integer, or has spaces that could not be seen.
 * @param {Label | null} label
 */
export function labelText(label) {
  if (label === null) {
    return "no class";
  }
  if (typeof label === "string") {
    return /^-?\d+$|^\s|\s$/.test(label) ? `"${label}"` : label;
  }
  return typeof label === "object" ? label.rawJSON : String(label);
}

/**
 * Tells labels apart as the daemon does, for which 1 and "1" are two.
 * @param {Label | null} label
 */
export function labelKey(label) {
  return JSON.stringify(label);
}
