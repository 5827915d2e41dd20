// The rules for the site's scripts. `make lint-js` applies them.

import comments from "@eslint-community/eslint-plugin-eslint-comments";
import js from "@eslint/js";

const HTML_MESSAGE = "Text from a model must never be read as HTML. Use createElement instead.";
const HTML_PROPERTY = "/^(inner|outer)HTML$/";
const WRITE_METHOD = "/^write(ln)?$/";

// Selectors with `name` and `value` match `element.innerHTML` and `element["innerHTML"]`.
const WAYS_TO_WRITE_HTML = [
  `AssignmentExpression[left.property.name=${HTML_PROPERTY}]`,
  `AssignmentExpression[left.property.value=${HTML_PROPERTY}]`,
  // createElement and Object.assign assign the properties of the object that they are given.
  `ObjectExpression > Property[key.name=${HTML_PROPERTY}]`,
  `ObjectExpression > Property[key.value=${HTML_PROPERTY}]`,
  // This is `window.document.write`. The rule about properties covers plain `document.write`.
  `MemberExpression[object.property.name="document"][property.name=${WRITE_METHOD}]`,
];

export default [
  {
    files: ["benchsite/site/assets/script/**/*.js"],
    languageOptions: {
      ecmaVersion: 2023,
      sourceType: "script",
      // The joined script starts with "use strict".
      parserOptions: { ecmaFeatures: { impliedStrict: true } },
      // The rules against eval see a call through one of these names only if it is declared.
      globals: { window: "readonly", setInterval: "readonly", setTimeout: "readonly" },
    },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    plugins: { comments },
    rules: {
      ...js.configs.recommended.rules,

      // The files share one global scope, and ESLint sees one file at a time. It cannot know
      // whether another file defines or uses a name. tsc reports the undefined ones.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],

      eqeqeq: "error",
      "max-len": ["error", { code: 100 }],
      "no-var": "error",
      "prefer-const": "error",

      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-restricted-properties": [
        "error",
        { object: "document", property: "write", message: HTML_MESSAGE },
        { object: "document", property: "writeln", message: HTML_MESSAGE },
        { property: "insertAdjacentHTML", message: HTML_MESSAGE },
      ],
      "no-restricted-syntax": [
        "error",
        ...WAYS_TO_WRITE_HTML.map((selector) => ({ selector, message: HTML_MESSAGE })),
      ],

      // A rule can be turned off only by name, for one line, and with a reason after " -- ".
      "comments/no-unlimited-disable": "error",
      "comments/no-use": ["error", { allow: ["eslint-disable-line", "eslint-disable-next-line"] }],
      "comments/require-description": "error",
    },
  },
];
