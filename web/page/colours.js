// What a frame's colour says: its kind of code, or in a comparison its change.
import { percentOf } from "./shares.js";

/** @typedef {import("./source.js").Amount} Amount */

/** @type {Record<string, {label: string, hue: number, saturation: number, lighter: number}>} */
export const KINDS = {
	"native": { label: "native", hue: 21, saturation: 88, lighter: 0 },
	"inlined": { label: "inlined", hue: 42, saturation: 88, lighter: 6 },
	"kernel": { label: "kernel", hue: 212, saturation: 70, lighter: 4 },
	"jit": { label: "JIT-compiled", hue: 128, saturation: 44, lighter: -2 },
	"inlined-jit": { label: "inlined by the JIT", hue: 170, saturation: 48, lighter: 4 },
	"interpreted": { label: "interpreted", hue: 72, saturation: 56, lighter: -1 },
	"unnamed": { label: "no name", hue: 34, saturation: 12, lighter: 8 },
	"blocked": { label: "blocked", hue: 205, saturation: 16, lighter: -8 },
	"runnable": { label: "waiting for a CPU", hue: 0, saturation: 90, lighter: -7 },
	"truncated": { label: "outer frames missing", hue: 342, saturation: 76, lighter: 2 },
	"group": { label: "thread or group", hue: 246, saturation: 22, lighter: 13 },
};

/** A change of fewer standard deviations than this could be the luck of sampling. */
const LEAST_DEVIATIONS = 3;

/** A function keeps its shade from one graph to the next. @param {{name: string, kind: string}} named @param {boolean} isDark */
export function kindColour({ name, kind }, isDark) {
	const { hue, saturation, lighter } = KINDS[kind];
	let hash = 0;
	for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
	const shade = name && kind !== "group" ? (hash >>> 8) % 15 - 7 : 0;
	return isDark ? `hsl(${hue + shade}, ${saturation * 0.68}%, ${38 - lighter * 0.7 + shade / 3}%)` :
		`hsl(${hue + shade}, ${saturation}%, ${71 + lighter + shade / 2}%)`;
}

/** @param {number} strength from -1, gone, to 1, new @param {boolean} isDark */
export function changeColour(strength, isDark) {
	if (!strength) return isDark ? "#3b3d44" : "#e4e1dc";
	const size = Math.abs(strength);
	const hue = strength > 0 ? 8 : 212;
	return isDark ? `hsl(${hue}, ${35 + 30 * size}%, ${31 + 15 * size}%)` : `hsl(${hue}, 78%, ${87 - 23 * size}%)`;
}

/** @param {boolean} isDark */
export function matchColour(isDark) {
	return isDark ? "#8b45d6" : "#c98cff";
}

/**
 * How a share moved, in points, and how strongly: 0 within the noise, by the test of two proportions.
 * @param {Amount} part @param {Amount} partBefore @param {import("./source.js").Totals} totals
 */
export function changeOf(part, partBefore, { total, baseline_total: totalBefore = [0, 0] }) {
	const now = percentOf(part[1], total[1]) / 100;
	const before = percentOf(partBefore[1], totalBefore[1]) / 100;
	const pooled = (now * total[0] + before * totalBefore[0]) / (total[0] + totalBefore[0]);
	const spread = Math.sqrt(pooled * (1 - pooled) * (1 / total[0] + 1 / totalBefore[0]));
	const isClear = Math.abs(now - before) > LEAST_DEVIATIONS * spread;
	return { points: 100 * (now - before), strength: isClear ? (now - before) / Math.max(now, before) : 0 };
}

/** @param {number} heat from 0 to 1 @param {boolean} isDark */
export function heatColour(heat, isDark) {
	return isDark ? `hsl(${4 + 38 * heat ** 2}, ${35 + 60 * heat}%, ${19 + 43 * heat}%)` :
		`hsl(${40 - 34 * heat}, ${96 - 18 * heat}%, ${90 - 44 * heat}%)`;
}

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");
