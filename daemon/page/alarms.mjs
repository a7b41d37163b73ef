// The alarms that stand, for one model and above the list of models.

import { alarmKey } from "./api.mjs";
import { element, hint, keyedRenderer, setText } from "./dom.mjs";
import { compareNames, several } from "./format.mjs";
import { Outcome } from "./outcome.mjs";
import { rollbackButton } from "./rollback.mjs";

/** @typedef {import("./api.mjs").Alarm} Alarm */
/** @typedef {import("./feed.mjs").LiveModel} LiveModel */

const MOST_MODELS = 3;

/**
 * @param {string} model
 * @param {Alarm} alarm
 * @param {Outcome} outcome
 */
function alarmItem(model, { restore_point: tag }, outcome) {
  const words = element("span");
  return {
    root: element("li", {}, words, ...(tag === null ? [] : [" ", rollbackButton(model, tag, outcome)])),
    show: (/** @type {Alarm} */ { message }) => setText(words, `${message[0].toUpperCase()}${message.slice(1)}.`),
  };
}

/**
 * @param {string} model
 * @param {Outcome} outcome
 * @param {import("./dom.mjs").Child[]} afterCount the rest of the heading
 */
function alarmNotice(model, outcome, ...afterCount) {
  const total = element("span");
  const list = element("ul", { tabindex: "0", "aria-label": `The alarms of ${model}` });
  const showItems = keyedRenderer(list, (/** @type {Alarm} */ alarm) => alarmKey(alarm) + alarm.restore_point,
    (alarm) => alarmItem(model, alarm, outcome));
  const root = element("div", { class: "notice alarms" }, element("h2", {}, total, ...afterCount), list);
  /** @param {Alarm[]} alarms */
  const show = (alarms) => {
    root.hidden = alarms.length === 0;
    setText(total, several(alarms.length, "alarm"));
    showItems(alarms);
  };
  return { root, show };
}

/**
 * @param {string} model
 * @param {() => void} refresh
 * @returns {import("./model.mjs").Panel}
 */
export function alarmsPanel(model, refresh) {
  const outcome = new Outcome(refresh);
  const notice = alarmNotice(model, outcome);
  return {
    root: element("div", { class: "unboxed", role: "status", "aria-label": "Alarms" }, notice.root, outcome.root),
    show: (stats) => notice.show(stats.alarms),
  };
}

/** The alarms of the first few models that have any, on whichever page of the list those are. */
export function alarmsOfModels() {
  const outcome = new Outcome();
  const notices = element("div", { class: "unboxed" });
  const rest = hint("");
  const showNotices = keyedRenderer(notices, (/** @type {LiveModel} */ live) => live.latest.model, ({ latest }) => {
    const link = element("a", { href: `#/models/${latest.model}` }, latest.model);
    const { root, show } = alarmNotice(latest.model, outcome, " for ", link);
    return { root, show: (live) => show([...live.alarms.values()]) };
  });
  /** @param {LiveModel[]} models */
  const show = (models) => {
    const alarmed = models.filter((live) => live.alarms.size > 0);
    showNotices(alarmed.sort((a, b) => compareNames(a.latest.model, b.latest.model)).slice(0, MOST_MODELS));
    rest.hidden = alarmed.length <= MOST_MODELS;
    setText(rest, `There are alarms for ${several(alarmed.length - MOST_MODELS, "more model")}, marked below.`);
  };
  return { root: element("div", { class: "unboxed" }, notices, rest, outcome.root), show, close: () => outcome.tell() };
}
