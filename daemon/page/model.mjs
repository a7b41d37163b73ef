// One model. It fetches the model's stats and history whenever the feed shows a new version or alarm, and hands them
// to its panels. A new part of the view is a panel in a file of its own, and a line in the lists below.

import { alarmsPanel } from "./alarms.mjs";
import { answersPanel } from "./answers.mjs";
import { call, describe, Refusal } from "./api.mjs";
import { boundaryPanel } from "./boundary.mjs";
import { classesPanel } from "./classes.mjs";
import { confusionPanel } from "./confusion.mjs";
import { curvesPanel } from "./curves.mjs";
import { decisionsPanel } from "./decisions.mjs";
import { element, setText } from "./dom.mjs";
import { estimatesPanel } from "./estimates.mjs";
import { fieldsPanel } from "./fields.mjs";
import { figuresPanel } from "./figures.mjs";
import { learnedPanel } from "./learned.mjs";
import { offerPanel } from "./offer.mjs";
import { pointsPanel } from "./points.mjs";
import { settingsPanel } from "./settings.mjs";
import { shadowsPanel } from "./shadows.mjs";
import { trialPanel } from "./trial.mjs";

/**
 * @typedef {object} Panel
 * @property {HTMLElement} root
 * @property {(stats: import("./api.mjs").Stats, history: import("./api.mjs").History) => void | Promise<void>} show
 * @property {() => void} [close]
 */

// A restore point that another client saves makes no new version, so it is found by looking now and then.
const REFRESH_MS = 5000;

class ModelPage {
  /**
   * @param {import("./feed.mjs").Feed} feed
   * @param {string} name
   */
  constructor(feed, name) {
    this.feed = feed;
    this.name = name;
    this.fetchedVersion = "";
    this.fetchedAt = 0;
    this.isFetching = false;
    this.isClosed = false;

    const refresh = () => {
      this.fetchedVersion = "";
      this.update();
    };
    const alarms = alarmsPanel(name, refresh);
    this.figures = figuresPanel();
    // A phone shows the groups in turn. A wide screen has the second beside the other two.
    const groups = [
      [trialPanel(name, refresh), estimatesPanel(), offerPanel(name)],
      [boundaryPanel(name), answersPanel(), curvesPanel(), confusionPanel(), learnedPanel(name), fieldsPanel(),
       settingsPanel()],
      [shadowsPanel(name, refresh, (other) => feed.models.has(other)), decisionsPanel(name, refresh),
       classesPanel(name, refresh), pointsPanel(name, refresh)],
    ];
    /** @type {Panel[]} */
    this.panels = [alarms, this.figures, ...groups.flat()];

    this.algorithm = element("span", { class: "badge", hidden: "" });
    this.role = element("span", { class: "badge", hidden: "" });
    this.problem = element("p", { class: "problem", role: "alert" });
    const stacks = groups.map((group) => element("div", { class: "stack" }, ...group.map(({ root }) => root)));
    this.body = element("div", { class: "stack", hidden: "" },
      alarms.root, this.figures.root, element("div", { class: "columns" }, ...stacks));
    this.root = element("div", { class: "stack" },
      element("div", { class: "row" }, element("a", { href: "#/" }, "Models"), "/",
        element("h1", { tabindex: "-1" }, name), this.algorithm, this.role),
      this.problem, this.body);
  }

  update() {
    const live = this.feed.models.get(this.name);
    const version = `${live?.latest.epoch} ${live?.latest.version} ${live?.alarmEvents}`;
    const isStale = version !== this.fetchedVersion || performance.now() - this.fetchedAt > REFRESH_MS;
    this.figures.showRate(live?.rate());
    if (isStale && !this.isFetching && this.feed.state === "live" && !document.hidden) {
      this.fetchedVersion = version;
      this.fetchedAt = performance.now();
      this.fetch();
    }
  }

  async fetch() {
    this.isFetching = true;
    try {
      const [stats, history] = await Promise.all([call(this.name, "stats"), call(this.name, "history")]);
      if (!this.isClosed) {
        await this.show(stats, history);
      }
    } catch (error) {
      this.showFailure(error);
    } finally {
      this.isFetching = false;
    }
  }

  /**
   * @param {import("./api.mjs").Stats} stats
   * @param {import("./api.mjs").History} history
   */
  async show(stats, history) {
    setText(this.problem, "");
    setText(this.algorithm, stats.algorithm);
    this.body.hidden = this.algorithm.hidden = false;
    setText(this.role, `shadow of ${stats.shadows ?? ""}`);
    this.role.hidden = stats.shadows === undefined;
    await Promise.all(this.panels.map((panel) => panel.show(stats, history)));
  }

  /** @param {unknown} error */
  showFailure(error) {
    if (!(error instanceof Refusal)) {
      console.warn(error); // the feed tells if the daemon is away
    } else if (error.code === "unknown_model") {
      this.body.hidden = this.algorithm.hidden = this.role.hidden = true;
      setText(this.problem, "There is no model of this name.");
    } else if (error.code !== "busy") {
      setText(this.problem, describe(error));
    }
  }

  close() {
    this.isClosed = true;
    this.panels.forEach((panel) => panel.close?.());
  }
}

/**
 * @param {import("./feed.mjs").Feed} feed
 * @param {string} name
 * @returns {import("./dom.mjs").View}
 */
export function modelView(feed, name) {
  return new ModelPage(feed, name);
}
