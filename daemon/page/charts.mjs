// Chart.js, in the page's colours.

import { element } from "./dom.mjs";

/** @typedef {import("chart.js").ChartDataset<"scatter">} Series */
/** @typedef {{title?: string, format?: (value: number) => string, min?: number, max?: number}} Axis */
/** @typedef {{series: Series[], x: Axis, y: Axis, description: string}} Picture */

const { Chart } = /** @type {{Chart: typeof import("chart.js").Chart}} */ (/** @type {unknown} */ (window));
const darkScheme = matchMedia("(prefers-color-scheme: dark)");

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;

/** @param {string} name of a colour in style.css */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * @param {Axis} axis
 * @returns {import("chart.js").ScaleOptions<"linear">}
 */
function scaleOf({ title, format, min, max }) {
  const color = colour("muted");
  const ticks = { color, maxTicksLimit: format ? 6 : 9, maxRotation: 0, includeBounds: false };
  return {
    min,
    max,
    title: { display: title !== undefined, text: title, color },
    grid: { color: colour("line"), borderColor: colour("line") },
    ticks: format ? { ...ticks, callback: (value) => format(Number(value)) } : ticks,
  };
}

/**
 * @param {Picture} picture
 * @returns {import("chart.js").ChartOptions<"scatter">}
 */
function optionsOf({ x, y }) {
  const labels = { color: colour("text"), usePointStyle: true, boxHeight: 7 };
  return {
    animation: false,
    maintainAspectRatio: false,
    locale: "en",
    interaction: { mode: "nearest", intersect: false },
    scales: { x: scaleOf(x), y: scaleOf(y) },
    plugins: {
      legend: { align: "end", onClick() {}, labels: { ...labels, filter: (item) => Boolean(item.text) } },
      tooltip: { enabled: x.format !== undefined, callbacks: {
        title: ([point]) => `After ${x.format?.(point.parsed.x)} examples`,
        label: (point) => ` ${point.dataset.label}: ${point.parsed.y.toPrecision(3)}`,
      } },
    },
  };
}

export class Plot {
  /** @param {string} classes of the box that it fills */
  constructor(classes) {
    this.canvas = element("canvas", { role: "img" });
    this.root = element("div", { class: classes }, this.canvas);
    /** @type {import("chart.js").Chart<"scatter"> | undefined} */
    this.chart = undefined;
    /** @type {(() => Picture) | undefined} */
    this.compose = undefined;
    darkScheme.addEventListener("change", this.redraw);
  }

  /** @param {() => Picture} compose is called again when the colours change */
  show(compose) {
    this.compose = compose;
    this.redraw();
  }

  redraw = () => {
    if (this.compose === undefined || !this.root.isConnected) {
      return;
    }
    const picture = this.compose();
    this.canvas.setAttribute("aria-label", picture.description);
    this.chart ??= new Chart(this.canvas, { type: "scatter", data: { datasets: [] }, options: optionsOf(picture) });
    this.chart.data.datasets = picture.series;
    this.chart.options = optionsOf(picture);
    this.chart.update();
  };

  close() {
    darkScheme.removeEventListener("change", this.redraw);
    this.chart?.destroy();
  }
}
