// Rows of a name, a bar and an amount, for a list of the class "bars".

import { element, quoted } from "./dom.mjs";
import { compact, signed } from "./format.mjs";

/**
 * @param {string} name
 * @param {{from: number, size: number, isAgainst?: boolean}} bar as shares of the whole width
 * @param {string} amount
 */
export function barRow(name, { from, size, isAgainst }, amount) {
  const fill = element("span", { class: isAgainst ? "against" : "" });
  fill.style.setProperty("--from", String(from));
  fill.style.setProperty("--size", String(size));
  return element("div", { role: "listitem" }, quoted(name), element("span", { class: "track" }, fill),
    element("span", { class: "amount" }, amount));
}

/**
 * A predicted number's parts may be as large as a price.
 * @param {number} value
 */
function amountOf(value) {
  const size = Math.abs(value);
  return size >= 1e4 && size < 1e15 ? (value < 0 ? "−" : "+") + compact(size) : signed(value);
}

/**
 * Bars to either side of the middle.
 * @param {{name: string, value: number}[]} items
 */
export function signedRows(items) {
  const largest = Math.max(...items.map(({ value }) => Math.abs(value)), Number.MIN_VALUE);
  return items.map(({ name, value }) => {
    const size = Math.abs(value) / largest / 2;
    return barRow(name, { from: value < 0 ? 0.5 - size : 0.5, size, isAgainst: value < 0 }, amountOf(value));
  });
}
