import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

const markup = "Users' text must stay text: build elements, never markup.";

export default [
  { ignores: ["src/api/schema.ts"] },
  js.configs.recommended,
  ...typescript.configs.strict,
  hooks.configs["recommended-latest"],
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "react-hooks/exhaustive-deps": "error",
      "no-restricted-syntax": [
        "error",
        { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: markup },
        {
          selector: "MemberExpression[property.name=/^((inner|outer)HTML|insertAdjacentHTML)$/]",
          message: markup,
        },
      ],
    },
  },
];
