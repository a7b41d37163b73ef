// Shows the view that the address names, and how the connection to the daemon stands.

import { hasToken, keepToken } from "./api.mjs";
import { setText } from "./dom.mjs";
import { Feed } from "./feed.mjs";
import { modelView } from "./model.mjs";
import { modelsView } from "./models.mjs";

const UPDATE_MS = 250;
const STATES = { connecting: "Connecting", live: "Live", away: "Away", locked: "Locked" };

/** @param {string} id */
function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

const tokenInput = /** @type {HTMLInputElement} */ (part("token"));
const feed = new Feed(showState);
const list = modelsView(feed); // it is kept, with its filter and its order
let view = list;

function showState() {
  const isLocked = feed.state === "locked";
  const wasLocked = !part("token-form").hidden;
  setText(part("connection"), STATES[feed.state]);
  part("connection").classList.toggle("live", feed.state === "live");
  part("away").hidden = feed.state !== "away";
  part("view").hidden = isLocked;
  part("token-form").hidden = !isLocked;
  part("forget-token").hidden = isLocked || !hasToken();
  setText(part("token-problem"), isLocked && hasToken() ? `The daemon refused: ${feed.refusal}.` : "");
  if (isLocked) {
    tokenInput.select();
  } else if (wasLocked) {
    tokenInput.value = "";
    focusHeading();
  }
  view.update();
}

function focusHeading() {
  view.root.querySelector("h1")?.focus();
}

function showView() {
  const name = /^#\/models\/([\w-]+)$/.exec(location.hash)?.[1];
  view.close?.();
  view = name === undefined ? list : modelView(feed, name);
  document.title = name === undefined ? "perceptd" : `${name} · perceptd`;
  part("view").replaceChildren(view.root);
  view.update();
}

part("token-form").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(tokenInput.value.trim());
  feed.start();
});

part("forget-token").addEventListener("click", () => {
  keepToken(null);
  location.reload();
});

addEventListener("hashchange", () => {
  showView();
  scrollTo(0, 0);
  focusHeading();
});

// A browser opens only six connections to one server, so tabs in the background must not each hold a stream.
document.addEventListener("visibilitychange", () => (document.hidden ? feed.stop() : feed.start()));

showView();
setInterval(() => view.update(), UPDATE_MS);
if (!document.hidden) {
  feed.start();
}
