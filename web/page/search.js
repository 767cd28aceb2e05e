// Which functions and stacks a search matches: see src/analysis/browse/search.h.
import { eachSelected, sampleCount } from "./tree.js";

/** @typedef {{functions: boolean[], stacks: Uint8Array}} Search */

/** @param {(string | null)[]} names @param {string} text */
function matchNames(names, text) {
	const flags = /[A-Z]/.test(text) ? "" : "i";
	/** @param {string} source */
	const match = (source) => {
		const expression = new RegExp(source, flags);
		return names.map((name) => name !== null && expression.test(name));
	};
	const plain = match(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
	try {
		return plain.includes(true) ? plain : match(text);
	} catch {
		return plain;
	}
}

/** @param {import("./unpack.js").Store} store @param {string} text @param {boolean} hidesKernel @returns {Search} */
export function runSearch(store, text, hidesKernel) {
	const names = store.functions.map(({ name, kind }) => (kind === "group" || (hidesKernel && kind === "kernel") ? null : name));
	const functions = matchNames(names, text);
	const { parents, lines } = store.stacks;
	const stacks = new Uint8Array(lines.length);
	for (let i = 1; i < stacks.length; i++) stacks[i] = stacks[parents[i]] || Number(functions[store.lines.functions[lines[i]]]);
	return { functions, stacks };
}

/** @param {Search} search @param {import("./tree.js").SampleSelection} selection */
export function searchTotal(search, selection) {
	const total = [0, 0];
	eachSelected(selection, (series, at) => {
		if (!search.stacks[series.stacks[at]]) return;
		total[0] += sampleCount(series, at);
		total[1] += series.weights[at];
	});
	return total;
}
