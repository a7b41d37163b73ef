// The fields of a model's examples, as the daemon has sampled them. Those with an alarm come first.

import { card, element, hint, quoted, renderer, table, tableRow } from "./dom.mjs";
import { measurement, percent } from "./format.mjs";

/** @typedef {import("./api.mjs").Field} Field */
/** @typedef {{name: string, kinds: string[], cells: string[]}} Row `kinds` are those of its alarms */

/** @type {Record<string, string>} */
const TROUBLES = { unknown: "new field", type: "other type", unit: "other unit", categories: "new categories" };

/** @param {Field} field */
function valuesOf({ type, min, max, new_categories: newShare }) {
  if (type === "category" && newShare !== undefined) {
    return `${percent(newShare)} new`;
  }
  return min === undefined || max === undefined ? "" : `${measurement(min)} to ${measurement(max)}`;
}

/** @param {Row} row */
function fieldRow({ name, kinds, cells }) {
  const badges = kinds.flatMap((kind) => [" ", element("span", { class: "badge bad" }, TROUBLES[kind] ?? kind)]);
  return tableRow(element("span", {}, quoted(name), ...badges), ...cells);
}

/** @returns {import("./model.mjs").Panel} */
export function fieldsPanel() {
  const box = element("div", { class: "scrolls capped", tabindex: "0", role: "group", "aria-label": "Sampled fields" });
  const showTable = renderer(box, (/** @type {{headings: string[], rows: Row[]}} */ { headings, rows }) =>
    [table(headings, rows.map(fieldRow), "fields")]);
  const root = card("Fields", box,
    hint("From a sample of the rows. Values are a number's range, or the share of categories that were new."));
  return {
    root,
    show(stats) {
      const fields = Object.entries(stats.fields ?? {});
      const hasPredictions = fields.some(([, field]) => field.present_in_predictions !== undefined);
      const rows = fields.map(([name, field]) => ({
        name,
        kinds: stats.alarms.filter((alarm) => alarm.field === name).map((alarm) => alarm.kind),
        cells: [field.type, percent(field.present), ...(hasPredictions ? [percent(field.present_in_predictions)] : []),
                valuesOf(field)],
      }));
      root.hidden = rows.length === 0;
      showTable({
        headings: ["Field", "Type", "Present", ...(hasPredictions ? ["In predictions"] : []), "Values"],
        rows: rows.sort((a, b) => Number(b.kinds.length > 0) - Number(a.kinds.length > 0)),
      });
    },
  };
}
