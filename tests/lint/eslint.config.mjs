// ./dev lint copies this beside the packages that it imports.
import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  { rules: { "max-len": ["error", 120] } },
  {
    files: ["daemon/page/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      // Names, labels and words are users' text, so nothing on the page may parse a string as markup.
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) =>
        ({ property }))],
    },
  },
];
