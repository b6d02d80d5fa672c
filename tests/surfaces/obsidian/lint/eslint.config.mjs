import obsidianmd from "eslint-plugin-obsidianmd";
import tseslint from "typescript-eslint";

export default [
  ...obsidianmd.configs.recommended,
  {
    files: ["main.js"],
    languageOptions: {
      sourceType: "commonjs",
      globals: { require: "readonly", module: "writable" },
      parserOptions: { project: "./tsconfig.json", ecmaFeatures: { globalReturn: true } },
    },
    rules: {
      // The preset applies these to TypeScript only. JSDoc gives them the types that they need.
      ...obsidianmd.ruleConfigs.recommendedTypeChecked,
      // There is no bundler: Obsidian loads this very file, as CommonJS.
      "@typescript-eslint/no-require-imports": ["error", { allow: ["^obsidian$"] }],
    },
  },
  {
    files: ["manifest.json"],
    languageOptions: { parser: tseslint.parser, parserOptions: { extraFileExtensions: [".json"] } },
    rules: { "obsidianmd/validate-manifest": "error" },
  },
];
