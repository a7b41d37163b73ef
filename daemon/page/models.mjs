// The list of models. Only one page of it is ever in the document, however many there are.

import { alarmsOfModels } from "./alarms.mjs";
import { button, element, hint, keyedRenderer, setText, table } from "./dom.mjs";
import * as format from "./format.mjs";

/** @typedef {import("./feed.mjs").LiveModel} LiveModel */

const PAGE_ROWS = 50;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(model: LiveModel) => format.Figure} read
 * @property {(value: format.Figure, model: LiveModel) => string} show
 */

/** @type {Column["show"]} */
function showError(value, { latest }) {
  return latest.recent_rmse === undefined ? format.percent(value) : format.quantity(value);
}

/** @type {Column["show"]} */
function showResult(value, model) {
  const reward = model.latest.recent_mean_reward;
  return reward === undefined ? showError(value, model) : `reward ${format.quantity(reward)}`;
}

/** @type {Column[]} */
const FIGURES = [
  { title: "Examples", read: (model) => model.latest.examples, show: format.amount },
  { title: "Per second", read: (model) => model.rate(), show: format.amount },
  { title: "Recent error", read: ({ latest }) => latest.recent_error ?? latest.recent_rmse, show: showResult },
  { title: "Baseline", read: ({ latest }) => latest.recent_baseline ?? latest.recent_baseline_rmse, show: showError },
  { title: "Memory", read: (model) => model.latest.memory_bytes, show: format.bytes },
];

/** @param {string} name */
function modelRow(name) {
  const alarm = element("span", { class: "badge bad" });
  const link = element("a", { href: `#/models/${name}` }, name);
  const cells = FIGURES.map(() => element("td"));
  const root = element("tr", {}, element("th", { scope: "row" }, link, alarm), ...cells);
  /** @param {LiveModel} model */
  const show = (model) => {
    alarm.hidden = model.alarms.size === 0;
    setText(alarm, model.alarms.size > 1 ? format.several(model.alarms.size, "alarm") : "alarm");
    FIGURES.forEach((figure, k) => setText(cells[k], figure.show(figure.read(model), model)));
  };
  return { root, show };
}

/**
 * @param {LiveModel[]} models
 * @param {number} column 0 for the names, and then each of the figures
 * @param {boolean} isDescending
 */
function sorted(models, column, isDescending) {
  const sign = isDescending ? -1 : 1;
  if (column === 0) {
    return models.sort((a, b) => sign * format.compareNames(a.latest.model, b.latest.model));
  }
  const keyed = models.map((model) => ({ model, key: FIGURES[column - 1].read(model) ?? -1 }));
  return keyed.sort((a, b) => sign * (a.key - b.key)).map(({ model }) => model);
}

class ModelList {
  /** @param {import("./feed.mjs").Feed} feed */
  constructor(feed) {
    this.feed = feed;
    this.page = 0;
    this.column = 0;
    this.isDescending = false;

    this.filter = element("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name" });
    this.filter.addEventListener("input", () => this.turnTo(0));
    const titles = ["Model", ...FIGURES.map((figure) => figure.title)];
    this.table = table(titles.map((title, column) => button(title, () => this.sortBy(column))), [], "models");
    this.showRows = keyedRenderer(this.table.tBodies[0], (/** @type {LiveModel} */ model) => model.latest.model,
      (model) => modelRow(model.latest.model));
    this.alarms = alarmsOfModels();
    this.summary = element("p", { class: "hint", role: "status" });
    this.previous = button("Previous", () => this.turnTo(this.page - 1));
    this.next = button("Next", () => this.turnTo(this.page + 1));
    this.pager = element("div", { class: "row" }, this.previous, this.next);
    this.root = element("div", { class: "stack" },
      element("div", { class: "row spread" }, element("h1", { tabindex: "-1" }, "Models"), this.filter),
      this.alarms.root,
      element("div", { class: "card" }, this.table, element("div", { class: "row spread" }, this.summary, this.pager)),
      hint("Each example is predicted before it is learned. The baseline is the error of always naming the " +
           "commonest class. For a model that predicts numbers, they are its RMSE and the running mean's. " +
           "A model that chooses shows its mean reward."));
  }

  /** @param {number} page */
  turnTo(page) {
    this.page = Math.max(page, 0);
    this.update();
  }

  /** @param {number} column */
  sortBy(column) {
    this.isDescending = column === this.column ? !this.isDescending : column > 0;
    this.column = column;
    this.turnTo(0);
  }

  update() {
    const wanted = this.filter.value.trim().toLowerCase();
    const all = [...this.feed.models.values()];
    const matches = all.filter((model) => model.latest.model.toLowerCase().includes(wanted));
    const lastPage = Math.max(Math.ceil(matches.length / PAGE_ROWS) - 1, 0);
    this.page = Math.min(this.page, lastPage);
    const first = this.page * PAGE_ROWS;
    const shown = sorted(matches, this.column, this.isDescending).slice(first, first + PAGE_ROWS);
    this.showRows(shown);
    this.showOrder();
    this.alarms.show(matches);

    const range = lastPage > 0 ? `${format.count(first + 1)} to ${format.count(first + shown.length)} of ` : "";
    const total = format.several(matches.length, wanted ? "matching model" : "model");
    setText(this.summary, all.length > 0 ? range + total : "");
    this.pager.hidden = lastPage === 0;
    this.previous.setAttribute("aria-disabled", String(this.page === 0));
    this.next.setAttribute("aria-disabled", String(this.page === lastPage));
  }

  close() {
    this.alarms.close();
  }

  showOrder() {
    this.table.querySelectorAll("thead th").forEach((heading, column) => {
      if (column === this.column) {
        heading.setAttribute("aria-sort", this.isDescending ? "descending" : "ascending");
      } else {
        heading.removeAttribute("aria-sort");
      }
    });
  }
}

/**
 * @param {import("./feed.mjs").Feed} feed
 * @returns {import("./dom.mjs").View}
 */
export function modelsView(feed) {
  return new ModelList(feed);
}
