// Choosing times: the window that the heat map and the timeline show, and the ranges dragged in them.
import { clamp, hideTooltip, pointIn } from "./dom.js";
import { encodeRange, parseRange } from "./state.js";

/** @typedef {[number, number]} Span in seconds @typedef {{x: number, y: number}} Point */

const SHORTEST_WINDOW = 0.002;
/** A hand that moves less than this across meant not to. */
export const STEADY_PIXELS = 4;

export class Ranges {
	/** @param {import("./state.js").ViewState} state @param {() => void} redraw */
	constructor(state, redraw) {
		this.state = state;
		this.redraw = redraw;
		this.duration = 0;
		this.wantsBaseline = false;
		/** @type {{name: string, span: Span} | undefined} */
		this.dragged = undefined;
	}

	/** @returns {Span} */
	window() {
		return parseRange(this.state.values.window) ?? [0, this.duration];
	}

	/** @param {string} name "range" or "baseline" */
	spanOf(name) {
		return this.dragged?.name === name ? this.dragged.span : parseRange(this.state.values[name]);
	}

	/** @param {number} from @param {number} length */
	showWindow(from, length) {
		const start = clamp(from, 0, this.duration - length);
		this.state.adjust({ window: length < this.duration * 0.999 ? encodeRange([start, start + length]) : "" });
	}

	/** Keeps `fixed` in its place, or else brings the selection to the middle. @param {number} factor @param {number} [fixed] */
	zoom(factor, fixed) {
		const [from, to] = this.window();
		const length = Math.max(SHORTEST_WINDOW, (to - from) * factor);
		const [first, last] = this.spanOf("range") ?? [from, to];
		this.showWindow(fixed === undefined ? (first + last - length) / 2 : fixed - (fixed - from) * length / (to - from), length);
	}

	/** @param {number} share of the window */
	pan(share) {
		const [from, to] = this.window();
		this.showWindow(from + (to - from) * share, to - from);
	}

	/** @param {Span | undefined} span @param {boolean} isBaseline */
	choose(span, isBaseline) {
		const name = isBaseline || this.wantsBaseline ? "baseline" : "range";
		this.dragged = undefined;
		this.wantsBaseline = false;
		this.state.go({ [name]: span ? encodeRange(span) : "" });
	}

	/** @param {Span | undefined} span @param {boolean} isBaseline */
	preview(span, isBaseline) {
		this.dragged = span && { name: isBaseline || this.wantsBaseline ? "baseline" : "range", span };
		this.redraw();
	}

	/**
	 * Makes an element a place to drag and scroll in.
	 * @param {HTMLElement} element
	 * @param {(start: Point, end: Point) => Span | undefined} spanBetween
	 * @param {(point: Point) => number} timeAt
	 * @param {(point: Point) => void} hover
	 */
	attach(element, spanBetween, timeAt, hover) {
		/** @type {Point | undefined} */
		let start;
		element.addEventListener("pointerdown", (event) => {
			if (event.button) return;
			start = pointIn(event, element);
			element.setPointerCapture(event.pointerId);
		});
		element.addEventListener("pointermove", (event) => {
			if (start) this.preview(spanBetween(start, pointIn(event, element)), event.shiftKey);
			hover(pointIn(event, element));
		});
		element.addEventListener("pointerup", (event) => {
			if (start) this.choose(spanBetween(start, pointIn(event, element)), event.shiftKey);
			start = undefined;
		});
		element.addEventListener("pointercancel", () => {
			start = undefined;
			this.preview(undefined, false);
		});
		element.addEventListener("pointerleave", hideTooltip);
		element.addEventListener("wheel", (event) => {
			const isZoom = event.ctrlKey || event.metaKey;
			if (!isZoom && !event.shiftKey && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
			event.preventDefault();
			if (isZoom) this.zoom(2 ** clamp(event.deltaY / 100, -0.5, 0.5), timeAt(pointIn(event, element)));
			else this.pan((event.deltaX || event.deltaY) / element.clientWidth);
		}, { passive: false });
	}
}
