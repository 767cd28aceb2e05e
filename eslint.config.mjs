import js from "@eslint/js";
import globals from "globals";

export default [
	js.configs.recommended,
	{
		rules: {
			eqeqeq: "error",
			"no-var": "error",
			"prefer-const": "error",
			"no-eval": "error",
			"no-implied-eval": "error",
		},
	},
	{
		files: ["web/**", "src/**"],
		languageOptions: { globals: globals.browser },
		rules: {
			"no-restricted-properties": [
				"error",
				...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
					property,
					message: "Names from a profile must stay text: use textContent.",
				})),
			],
		},
	},
	{
		// A test hands functions to the browser, so it sees the names of both.
		files: ["tests/**", "bench/**"],
		languageOptions: { globals: { ...globals.node, ...globals.browser } },
	},
];
