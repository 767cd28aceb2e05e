// The flame graph's canvas, its breadcrumbs and its legend. Only the rows in sight are drawn.
import { KINDS, changeColour, changeOf, darkScheme, kindColour, matchColour } from "./colours.js";
import { byId, clamp, fill, hideTooltip, make, pointIn, prepareCanvas, refill, showTooltip, themeValue } from "./dom.js";
import { FRAME_HEIGHT, FRAME_INSET, fitName, layOutFlame, lookOf, pathOf, zoomOf } from "./flame_layout.js";
import { amountText, changeText, percentText } from "./format.js";
import { keyOf } from "./tree.js";

/** @typedef {import("./flame_layout.js").Box} Box @typedef {import("./flame_layout.js").Layout} Layout */

const CRUMB_PIXELS = 160;

/** @param {Layout} layout @param {boolean} isDark @returns {[string, string][]} colours and their meanings */
export function legendOf({ answer }, isDark) {
	const kinds = new Set(answer.functions.map(({ kind }) => kind));
	/** @type {[string, string][]} */
	const entries = answer.baseline_total ?
		[[changeColour(1, isDark), "larger share"], [changeColour(-0.8, isDark), "smaller share"], [changeColour(0, isDark), "within the noise"]] :
		Object.keys(KINDS).filter((kind) => kinds.has(kind)).map((kind) => [kindColour({ name: "", kind }, isDark), KINDS[kind].label]);
	if (answer.matched) entries.push([matchColour(isDark), "matched"]);
	return entries;
}

/** @param {Box} box @param {Layout} layout @param {import("./source.js").SampledEvent} [event] */
export function describeFrame({ frame, named }, { answer, zoomed }, event) {
	const { total, self, baseline_total: before } = frame;
	const ofZoom = frame.depth > answer.zoomed && answer.zoomed ? ` \u00b7 ${percentText(total[1], zoomed.frame.total[1])} of the zoom` : "";
	const change = before && changeOf(total, before, answer);
	return [
		named.kind !== "group" && [named.library, KINDS[named.kind].label].filter(Boolean).join(" \u00b7 "),
		`${percentText(total[1], answer.total[1])} of all${ofZoom} \u00b7 ${amountText(total, event)}`,
		self[1] > 0 && `${percentText(self[1], answer.total[1])} ends here \u00b7 ${amountText(self, event)}`,
		change && `${changeText(change.points)} points from ${percentText(before[1], answer.baseline_total?.[1] ?? 0)} in the baseline` +
			(change.strength ? "" : ", within the noise"),
	];
}

export class FlameView {
	/** @param {import("./state.js").ViewState} state */
	constructor(state) {
		this.state = state;
		this.canvas = /** @type {HTMLCanvasElement} */ (byId("flame"));
		this.scroller = byId("flame-scroller");
		/** @type {Layout | undefined} */
		this.layout = undefined;
		/** @type {import("./source.js").SampledEvent | undefined} */
		this.event = undefined;
		/** Under the pointer, or reached with the keys. @type {Box | undefined} */
		this.cursor = undefined;
		/** The last move, while the pointer is over the graph. @type {PointerEvent | undefined} */
		this.pointer = undefined;
		/** While this stays the same, so does the scroll position. */
		this.place = "";
		this.scrolled = 0;
		this.scroller.addEventListener("scroll", () => this.followScroll());
		this.canvas.addEventListener("pointermove", (event) => this.followPointer(event));
		this.canvas.addEventListener("pointerleave", () => this.followPointer(undefined));
		this.canvas.addEventListener("blur", () => this.pointAt(undefined));
		this.canvas.addEventListener("click", (event) => (event.shiftKey ? this.openDetails(this.boxAt(event)) : this.zoomTo(this.boxAt(event))));
		this.canvas.addEventListener("keydown", (event) => this.press(event));
	}

	isIcicle() {
		return this.state.values.icicle === "1";
	}

	/** How far the graph is scrolled away from its root. */
	followScroll() {
		const { scrollTop, scrollHeight, clientHeight } = this.scroller;
		const scrolled = this.isIcicle() ? scrollTop : scrollHeight - clientHeight - scrollTop;
		if (!clientHeight || Math.abs(scrolled - this.scrolled) < 1) return;
		this.scrolled = scrolled;
		this.draw();
	}

	/** @param {PointerEvent | undefined} event */
	followPointer(event) {
		this.pointer = event;
		this.pointAt(event && this.boxAt(event), event && pointIn(event, this.canvas));
	}

	/** @param {number} row */
	topOf(row) {
		const fromRoot = row * FRAME_HEIGHT - this.scrolled;
		return this.isIcicle() ? fromRoot : this.scroller.clientHeight - fromRoot - FRAME_HEIGHT;
	}

	/** @param {MouseEvent} event */
	boxAt(event) {
		const { x, y } = pointIn(event, this.canvas);
		const row = Math.floor(((this.isIcicle() ? y : this.scroller.clientHeight - y) + this.scrolled) / FRAME_HEIGHT);
		const share = x / this.scroller.clientWidth;
		return this.layout?.rows[row]?.find((box) => share >= box.left && share < box.left + box.width);
	}

	/** @param {Box | undefined} box @param {{x: number, y: number}} [point] for the tooltip */
	pointAt(box, point) {
		const outline = byId("flame-cursor");
		this.cursor = box;
		outline.hidden = !box;
		this.canvas.style.cursor = box ? "pointer" : "";
		if (!box || !this.layout) return hideTooltip();
		const [x, y] = [box.left * this.scroller.clientWidth, this.topOf(box.row)];
		Object.assign(outline.style, { left: `${x}px`, top: `${y}px`, width: `${box.width * this.scroller.clientWidth - 1}px` });
		showTooltip(this.canvas, point ?? { x, y: y + 4 }, box.named.name, ...describeFrame(box, this.layout, this.event));
	}

	/** An open panel of details follows. @param {Box | undefined} box */
	zoomTo(box) {
		if (!box) return;
		const follows = this.state.values.function && box.named.kind !== "group";
		this.state.go({ zoom: zoomOf(box), ...follows && { function: keyOf(box.named) } });
	}

	/** @param {Box | undefined} box */
	openDetails(box) {
		if (box && box.named.kind !== "group") this.state.go({ function: keyOf(box.named) });
	}

	/** @param {Box} from @param {string} key @param {Layout} layout */
	neighbourOf(from, key, { rows }) {
		if (key === "ArrowLeft" || key === "ArrowRight") return rows[from.row][rows[from.row].indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
		if ((key === "ArrowUp") === this.isIcicle()) return from.row ? from.parent : undefined;
		return [...from.children].sort((a, b) => b.width - a.width)[0];
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { layout } = this;
		if (!layout?.rows.length || event.altKey || event.ctrlKey || event.metaKey) return;
		const from = this.cursor ?? layout.zoomed;
		if (event.key === "Enter") this.zoomTo(from);
		else if (event.key === "Backspace") this.zoomTo(layout.zoomed.parent);
		else if (event.key === "d") this.openDetails(from);
		else if (event.key.startsWith("Arrow")) {
			const box = this.neighbourOf(from, event.key, layout) ?? from;
			this.scrolled = clamp(this.scrolled, (box.row + 1) * FRAME_HEIGHT - this.scroller.clientHeight, box.row * FRAME_HEIGHT);
			this.pointer = undefined;
			this.draw();
			this.pointAt(box);
		} else return;
		event.preventDefault();
	}

	/** @param {import("./flame_layout.js").Flame} answer @param {import("./source.js").SampledEvent} [event] */
	show(answer, event) {
		const place = JSON.stringify(this.state.pick("file", "zoom", "reverse", "fold", "group", "range", "threads"));
		if (place !== this.place) this.scrolled = 0;
		this.place = place;
		this.event = event;
		this.layout = layOutFlame(answer, this.state.values.order);
		this.showCrumbs(this.layout.zoomed);
	}

	/** @param {Box} zoomed */
	showCrumbs(zoomed) {
		const path = pathOf(zoomed);
		const hidden = Math.max(0, path.length - Math.max(2, Math.floor(byId("trail").clientWidth / CRUMB_PIXELS)));
		const crumbs = path.filter((_, i) => !i || i >= hidden).map((box, i) => make("button", {
			name: `crumb ${box.frame.depth}`, title: box.named.name, onclick: () => this.zoomTo(box),
		}, hidden > 1 && i === 1 ? `\u2026 ${hidden} more` : box.named.name));
		refill(byId("crumbs"), ...crumbs);
		byId("open-details").hidden = zoomed.named.kind === "group";
		byId("open-details").onclick = () => this.openDetails(zoomed);
	}

	/** @param {Layout} layout */
	drawLegend(layout) {
		fill(byId("legend"), ...legendOf(layout, darkScheme.matches).map(([colour, meaning]) => {
			const swatch = make("i", {});
			swatch.style.background = colour;
			return make("span", {}, swatch, meaning);
		}), layout.answer.is_cut && make("span", {}, "Stacks go deeper: zoom in, or fold recursion"));
	}

	draw() {
		const { layout, scroller } = this;
		if (!layout) return;
		this.drawLegend(layout);
		byId("flame-height").style.height = `${layout.rows.length * FRAME_HEIGHT}px`;
		const { clientWidth: width, clientHeight: height } = scroller;
		const most = Math.max(0, layout.rows.length * FRAME_HEIGHT - height);
		this.scrolled = clamp(this.scrolled, 0, most);
		const context = prepareCanvas(this.canvas, width, height);
		const scrollTop = this.isIcicle() ? this.scrolled : most - this.scrolled;
		if (Math.abs(scroller.scrollTop - scrollTop) >= 1) scroller.scrollTop = scrollTop;
		context.font = `11px ${themeValue("mono")}`;
		const character = context.measureText("m").width;
		const ink = themeValue("frame-ink");
		const first = Math.floor(this.scrolled / FRAME_HEIGHT);
		for (const box of layout.rows.slice(first, first + Math.ceil(height / FRAME_HEIGHT) + 1).flat()) {
			const [x, y, size] = [box.left * width, this.topOf(box.row), box.width * width];
			const { colour, alpha } = lookOf(box, layout, darkScheme.matches);
			context.globalAlpha = alpha;
			context.fillStyle = colour;
			context.beginPath();
			context.roundRect(x, y, size > 2 ? size - 1 : size, FRAME_HEIGHT - 1, size > 6 ? 2 : 0);
			context.fill();
			const label = fitName(box.named.name, (size - FRAME_INSET - 2) / character);
			context.globalAlpha = Math.min(1, alpha + 0.35);
			context.fillStyle = ink;
			if (label) context.fillText(label, x + FRAME_INSET, y + FRAME_HEIGHT / 2, size - FRAME_INSET);
		}
		if (this.cursor || this.pointer) this.followPointer(this.pointer);
	}
}
