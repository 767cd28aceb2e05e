// Where each frame of an answer goes, and how it looks. The canvas and the saved SVG share this.
import { changeColour, changeOf, kindColour, matchColour } from "./colours.js";
import { keyOf } from "./tree.js";

/**
 * @typedef {import("./source.js").Answers["flame"]} Flame
 * @typedef {object} Box
 * @property {import("./source.js").Frame} frame
 * @property {import("./source.js").Named} named
 * @property {number} left as a share of the graph's width
 * @property {number} width likewise
 * @property {number} row
 * @property {Box | undefined} parent
 * @property {Box[]} children
 *
 * @typedef {{answer: Flame, zoomed: Box, rows: Box[][]}} Layout each row from left to right
 */

export const FRAME_HEIGHT = 18;
export const FRAME_INSET = 4;
/** Callers of the zoomed frame that are drawn. The breadcrumbs have the rest. */
const SHOWN_CALLERS = 3;

/** @param {Box} a @param {Box} b */
function compareByName(a, b) {
	return Number(a.named.name > b.named.name) - Number(a.named.name < b.named.name);
}

/** @param {Box} a @param {Box} b */
function compareByWeight(a, b) {
	return b.frame.total[1] - a.frame.total[1] || compareByName(a, b);
}

/** @param {Flame} answer @param {string} order @returns {Layout} */
export function layOutFlame(answer, order) {
	const firstDepth = Math.max(0, answer.zoomed - SHOWN_CALLERS);
	/** @type {Box[]} */
	const path = [];
	const boxes = answer.frames.map((frame) => {
		/** @type {Box} */
		const box = {
			frame, named: answer.functions[frame.function], left: 0, width: 1,
			row: frame.depth - firstDepth, parent: path[frame.depth - 1], children: [],
		};
		box.parent?.children.push(box);
		return path[frame.depth] = box;
	});
	const zoomed = boxes[answer.zoomed];
	const rows = boxes.slice(firstDepth, answer.zoomed).map((box) => [box]);
	for (let row = zoomed.frame.total[1] ? [zoomed] : []; row.length; row = row.flatMap((box) => box.children)) {
		rows.push(row);
		for (const box of row) {
			let { left } = box;
			for (const child of box.children.sort(order === "weight" ? compareByWeight : compareByName)) {
				child.left = left;
				child.width = child.frame.total[1] / zoomed.frame.total[1];
				left += child.width;
			}
		}
	}
	return { answer, zoomed, rows };
}

/** From the root to this box. @param {Box} box */
export function pathOf(box) {
	const path = [];
	for (let at = /** @type {Box | undefined} */ (box); at; at = at.parent) path.push(at);
	return path.reverse();
}

/** @param {Box} box */
export function zoomOf(box) {
	return pathOf(box).slice(1).map(({ named }) => keyOf(named)).join(";");
}

/** @param {Box} box @param {Layout} layout @param {boolean} isDark */
export function lookOf({ frame, named }, { answer }, isDark) {
	if (named.matches) return { colour: matchColour(isDark), alpha: 1 };
	const colour = frame.baseline_total ? changeColour(changeOf(frame.total, frame.baseline_total, answer).strength, isDark) : kindColour(named, isDark);
	return { colour, alpha: frame.depth < answer.zoomed ? 0.45 : answer.matched ? 0.4 : 1 };
}

/** Of a qualified name that does not fit, the end says most. @param {string} name @param {number} room in characters */
export function fitName(name, room) {
	const fitting = Math.floor(room);
	if (name.length <= fitting) return name;
	if (fitting < 3) return "";
	const last = name.search(/(?<=::|[./])[A-Za-z_~][\w$]{2,}$/);
	if (last < 0) return `${name.slice(0, fitting - 1)}\u2026`;
	return name.length - last < fitting ? `\u2026${name.slice(1 - fitting)}` : `${name.slice(last, last + fitting - 1)}\u2026`;
}
