import js from "@eslint/js";

/** Each of these would take a player's text as markup. */
const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

/** @type {import("eslint").Linter.Config[]} */
export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-restricted-properties": ["error", ...markupSinks.map((property) => ({ property }))],
      // The type checker knows the browser's names.
      "no-undef": "off",
      "prefer-const": "error",
    },
  },
];
