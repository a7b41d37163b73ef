// Making elements. A string always becomes a text node, so a name or a label is never read as markup.

/** @typedef {Node | string} Child */

/**
 * A part of the page that can be taken away again.
 * @typedef {object} View
 * @property {HTMLElement} root
 * @property {() => void} update is called a few times a second while the view is shown
 * @property {() => void} [close]
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} [attributes]
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

/**
 * Users' text, set apart so that a script that runs from right to left does not reorder what is around it. A long
 * name_like_this may break at its underscores.
 * @param {string} text
 */
export function quoted(text) {
  return element("bdi", {}, ...text.split(/(?<=_)/).flatMap((piece, k) => (k > 0 ? [element("wbr"), piece] : [piece])));
}

/**
 * @param {string} text
 */
export function hint(text) {
  return element("p", { class: "hint" }, text);
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return element("section", { class: "card", "aria-label": title }, element("h2", {}, title), ...children);
}

/**
 * @param {Child} content
 * @param {() => void} action
 */
export function button(content, action) {
  const made = element("button", { type: "button" }, content);
  made.addEventListener("click", action);
  return made;
}

/**
 * @param {string} classes
 * @param {() => void} action
 * @param {Child[]} children
 */
export function form(classes, action, ...children) {
  const made = element("form", { class: classes }, ...children);
  made.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
  return made;
}

/**
 * @param {Child[]} headings
 * @param {HTMLTableRowElement[]} rows
 * @param {string} [classes]
 */
export function table(headings, rows, classes = "") {
  const head = element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)));
  return element("table", { class: classes }, element("thead", {}, head), element("tbody", {}, ...rows));
}

/**
 * @param {Child} heading
 * @param {Child[]} cells
 */
export function tableRow(heading, ...cells) {
  return element("tr", {}, element("th", { scope: "row" }, heading), ...cells.map((cell) => element("td", {}, cell)));
}

/**
 * Leaves the node alone if it has that text, so that a selection in it lasts.
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) {
    node.textContent = text;
  }
}

/**
 * Returns a function that fills `parent` anew only when it is given other data. Focus and selections inside it then
 * last through the updates of a live model.
 * @template Data
 * @param {HTMLElement} parent
 * @param {(data: Data) => Child[]} render
 * @returns {(data: Data) => void}
 */
export function renderer(parent, render) {
  let shown = "";
  return (data) => {
    const wanted = JSON.stringify(data);
    if (wanted !== shown) {
      shown = wanted;
      parent.replaceChildren(...render(data));
    }
  };
}

/**
 * Returns a function that shows a list in `parent`, where each item keeps its elements for as long as its key is there.
 * A button beside figures that keep changing can then be pressed.
 * @template Item
 * @param {HTMLElement} parent
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => {root: HTMLElement, show: (item: Item) => void}} make
 * @returns {(items: Item[]) => void}
 */
export function keyedRenderer(parent, keyOf, make) {
  /** @type {Map<string, ReturnType<typeof make>>} */
  let parts = new Map();
  return (items) => {
    const before = parts;
    parts = new Map();
    for (const item of items) {
      const part = before.get(keyOf(item)) ?? make(item);
      part.show(item);
      parts.set(keyOf(item), part);
    }
    const roots = [...parts.values()].map((part) => part.root);
    if (roots.length === parent.children.length && roots.every((root, k) => root === parent.children[k])) {
      return;
    }
    const focused = document.activeElement;
    parent.replaceChildren(...roots);
    if (focused instanceof HTMLElement && parent.contains(focused)) {
      focused.focus({ preventScroll: true });
    }
  };
}
