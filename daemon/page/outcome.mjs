// The line in which a panel tells how a request went.

import { describe } from "./api.mjs";
import { element } from "./dom.mjs";

/** @typedef {import("./dom.mjs").Child} Child */

export class Outcome {
  /** @param {() => void} [onChange] is called after each request that succeeds */
  constructor(onChange) {
    this.onChange = onChange;
    this.root = element("p", { class: "status", role: "status" });
  }

  /** @param {Child[]} words */
  tell(...words) {
    this.root.replaceChildren(...words);
    this.root.classList.remove("bad");
  }

  /** @param {Child[]} words */
  refuse(...words) {
    this.root.replaceChildren(...words);
    this.root.classList.add("bad");
  }

  /** @param {() => Promise<Child[]>} request gives the words for its success */
  async attempt(request) {
    try {
      this.tell(...(await request()));
      this.onChange?.();
    } catch (error) {
      this.refuse(describe(error));
    }
  }
}
