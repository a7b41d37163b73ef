// Follows the daemon's events, and keeps the latest figures of every model.
//
// It reads the stream with fetch(), since EventSource cannot send a token.

import { alarmKey, Refusal, send } from "./api.mjs";

const RETRY_MS = 1000;
const SILENCE_MS = 8000; // the daemon sends something every few seconds
const RATE_WINDOW_MS = 4000;

/**
 * @typedef {object} Version the data of the event of that name
 * @property {string} model
 * @property {number} epoch
 * @property {number} version
 * @property {number} examples
 * @property {number} memory_bytes
 * @property {number} [recent_error]
 * @property {number} [recent_baseline]
 * @property {number} [recent_rmse]
 * @property {number} [recent_mean_reward]
 * @property {number} [recent_baseline_rmse]
 */

export class LiveModel {
  /** @param {Version} first */
  constructor(first) {
    this.latest = first;
    this.since = performance.now();
    /** @type {{time: number, examples: number}[]} what it has lately learned */
    this.gains = [];
    /** @type {Map<string, import("./api.mjs").Alarm>} those that stand */
    this.alarms = new Map();
    this.alarmEvents = 0; // predictions can raise one without a new version
  }

  /** @param {Version} version */
  advance(version) {
    const now = performance.now();
    this.gains = this.gains.filter((gain) => now - gain.time < RATE_WINDOW_MS);
    // A rollback or an import changes the count of examples too, but also the epoch.
    if (version.epoch === this.latest.epoch) {
      this.gains.push({ time: now, examples: version.examples - this.latest.examples });
    }
    this.latest = version;
  }

  /** @param {import("./api.mjs").Alarm & {active: boolean}} alarm */
  noteAlarm(alarm) {
    this.alarmEvents++;
    if (alarm.active) {
      this.alarms.set(alarmKey(alarm), alarm);
    } else {
      this.alarms.delete(alarmKey(alarm));
    }
  }

  /** Examples a second. */
  rate() {
    const now = performance.now();
    const recent = this.gains.filter((gain) => now - gain.time < RATE_WINDOW_MS);
    const window = Math.min(Math.max(now - this.since, 1000), RATE_WINDOW_MS);
    return (1000 * recent.reduce((sum, gain) => sum + gain.examples, 0)) / window;
  }
}

/**
 * @param {ReadableStream<Uint8Array<ArrayBuffer>>} body
 * @param {(name: string, data: any) => void} onEvent
 * @param {() => void} onBytes
 */
async function readEvents(body, onEvent, onBytes) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    onBytes();
    const events = (unfinished + piece.value).split("\n\n");
    unfinished = events.pop() ?? "";
    for (const event of events) {
      const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(event) ?? [];
      if (name !== undefined) {
        onEvent(name, JSON.parse(data));
      }
    }
  }
}

export class Feed {
  /** @param {() => void} onState */
  constructor(onState) {
    this.onState = onState;
    /** @type {Map<string, LiveModel>} */
    this.models = new Map();
    /** @type {"connecting" | "live" | "away" | "locked"} */
    this.state = "connecting";
    this.refusal = ""; // why it is locked
    this.connection = new AbortController();
    this.timer = 0;
  }

  stop() {
    clearTimeout(this.timer);
    this.connection.abort();
  }

  async start() {
    this.stop();
    const connection = (this.connection = new AbortController());
    try {
      await this.follow(connection.signal);
    } catch (error) {
      if (error instanceof Refusal && error.code === "forbidden") {
        this.stop();
        this.refusal = error.message;
        this.enter("locked");
      }
    }
    if (!connection.signal.aborted) {
      this.enter("away");
      this.after(RETRY_MS, () => this.start());
    }
  }

  /**
   * The models from before stay on show until the stream has told of all of its own.
   * @param {AbortSignal} signal
   */
  async follow(signal) {
    /** @type {Map<string, LiveModel>} */
    const models = new Map();
    const watchForSilence = () => {
      this.after(SILENCE_MS, () => {
        this.enter("away");
        this.start();
      });
    };
    watchForSilence();
    const { body } = await send("events", { signal });
    if (body !== null) {
      await readEvents(body, (name, data) => this.take(models, name, data), watchForSilence);
    }
  }

  /**
   * @param {Map<string, LiveModel>} models
   * @param {string} name
   * @param {any} data
   */
  take(models, name, data) {
    const known = models.get(data.model);
    if (name === "version" && known === undefined) {
      models.set(data.model, new LiveModel(data));
    } else if (name === "version") {
      known?.advance(data);
    } else if (name === "alarm") {
      known?.noteAlarm(data);
    } else if (name === "drop") {
      models.delete(data.model);
    } else if (name === "ready") {
      this.models = models;
      this.enter("live");
    }
  }

  /**
   * @param {number} milliseconds
   * @param {() => void} action
   */
  after(milliseconds, action) {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, milliseconds);
  }

  /** @param {Feed["state"]} state */
  enter(state) {
    this.state = state;
    this.onState();
  }
}
