// Which classes the model has lately taken for which: a matrix for a few classes, and a list for many.

import { card, element, hint, quoted, renderer, table, tableRow } from "./dom.mjs";
import { compareNames, count, labelKey, labelText, several } from "./format.mjs";

/** @typedef {import("./api.mjs").ConfusionCell} Cell */
/** @typedef {import("./format.mjs").Label} Label */

const MOST_IN_MATRIX = 10;
const MOST_IN_LIST = 12;

/** @param {Cell[]} cells */
function total(cells) {
  return cells.reduce((sum, cell) => sum + cell.count, 0);
}

/** @param {Label} label */
function heading(label) {
  return element("bdi", { title: labelText(label) }, labelText(label));
}

/**
 * Each cell is shaded by its share of its row.
 * @param {Label} actual
 * @param {Label[]} classes
 * @param {Cell[]} cells
 */
function matrixRow(actual, classes, cells) {
  const own = cells.filter((cell) => labelKey(cell.actual) === labelKey(actual));
  const row = tableRow(heading(actual));
  for (const predicted of classes) {
    const number = total(own.filter((cell) => labelKey(cell.predicted) === labelKey(predicted)));
    const cell = element("td", {}, count(number));
    cell.classList.toggle("right", predicted === actual);
    cell.classList.toggle("none", number === 0);
    cell.style.setProperty("--share", String(number > 0 ? Math.sqrt(number / total(own)) : 0));
    row.append(cell);
  }
  return row;
}

/**
 * @param {Label[]} classes
 * @param {Cell[]} cells
 */
function matrix(classes, cells) {
  const inOrder = [...classes].sort((a, b) => compareNames(labelText(a), labelText(b)));
  const rows = inOrder.map((actual) => matrixRow(actual, inOrder, cells));
  const made = table(["Was", ...inOrder.map(heading)], rows, "matrix");
  const longest = Math.max(...classes.map((label) => labelText(label).length));
  made.style.setProperty("--name-length", String(Math.min(Math.max(longest, 3), 12)));
  return [made];
}

/** @param {Cell[]} cells */
function commonestMistakes(cells) {
  const mistakes = cells.filter((cell) => labelKey(cell.actual) !== labelKey(cell.predicted));
  const rows = mistakes.sort((a, b) => b.count - a.count).slice(0, MOST_IN_LIST).map((cell) =>
    tableRow(quoted(labelText(cell.actual)), quoted(labelText(cell.predicted)), count(cell.count)));
  return rows.length > 0 ? [table(["Was", "Taken for", "Times"], rows, "pairs")] : [];
}

/**
 * @param {Label[]} classes
 * @param {Cell[]} cells
 */
function describe(classes, cells) {
  if (cells.length === 0) {
    return "The model has learned no example since the last start or rollback.";
  }
  const latest = `the last ${several(total(cells), "example")}`;
  if (classes.length <= MOST_IN_MATRIX) {
    return `Of ${latest}. A row is the true class, and a column the one that was predicted.`;
  }
  const right = total(cells.filter((cell) => labelKey(cell.actual) === labelKey(cell.predicted)));
  return `The commonest mistakes among ${count(classes.length)} classes. It got ${count(right)} of ${latest} right.`;
}

/** @returns {import("./model.mjs").Panel} */
export function confusionPanel() {
  const box = element("div", { class: "scrolls", tabindex: "0", role: "group", "aria-label": "Counts" });
  const remark = hint("");
  const showCells = renderer(box, (/** @type {{classes: Label[], cells: Cell[]}} */ { classes, cells }) =>
    classes.length <= MOST_IN_MATRIX ? matrix(classes, cells) : commonestMistakes(cells));
  const root = card("Confusion", box, remark);
  return {
    root,
    show({ classes }, { confusion: cells }) {
      root.hidden = cells === undefined;
      if (cells === undefined) {
        return;
      }
      box.hidden = cells.length === 0;
      showCells({ classes, cells });
      remark.textContent = describe(classes, cells);
    },
  };
}
