// Seconds across, and the offset within the second down. A longer window makes each column longer.
import { darkScheme, heatColour, matchColour } from "./colours.js";
import { byId, clamp, hideTooltip, prepareCanvas, showTooltip, themeValue } from "./dom.js";
import { axisTicks, counted, durationText, momentText, spanText } from "./format.js";
import { STEADY_PIXELS } from "./ranges.js";
import { encodeTime } from "./state.js";

/** @typedef {import("./ranges.js").Span} Span @typedef {import("./ranges.js").Point} Point */

const HEAT_ROWS = 50;
const HEAT_CELL_HEIGHT = 3;
const HEAT_LEFT = 48;
const HEAT_TOP = 18;
const HEAT_HEIGHT = HEAT_ROWS * HEAT_CELL_HEIGHT;
const COLUMN_SECONDS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];
const NARROWEST_COLUMN = 1.5;
const HEAT_SHADES = 32;

export class HeatMap {
	/** @param {import("./ranges.js").Ranges} ranges */
	constructor(ranges) {
		this.ranges = ranges;
		this.canvas = /** @type {HTMLCanvasElement} */ (byId("heat-map"));
		this.grid = { start: 0, step: 1 / HEAT_ROWS, columns: 1 };
		/** @type {import("./source.js").Cells} */
		this.cells = { counts: [] };
		/** The keyboard's cell, and where its selection began. */
		this.cursor = { cell: 0, anchor: 0, isShown: false };
		ranges.attach(this.canvas, (start, end) => this.spanBetween(start, end),
			(point) => this.timeOf(this.cellAt(point)), (point) => this.describe(this.cellAt(point), point));
		this.canvas.addEventListener("keydown", (event) => this.press(event));
		this.canvas.addEventListener("blur", () => {
			if (!this.cursor.isShown) return;
			this.cursor.isShown = false;
			ranges.preview(undefined, false);
			hideTooltip();
		});
	}

	plotWidth() {
		return Math.max(1, byId("heat-panel").clientWidth - HEAT_LEFT);
	}

	columnWidth() {
		return this.plotWidth() / this.grid.columns;
	}

	/** The grid for the present window, and the question that fills it. */
	plan() {
		const [from, to] = this.ranges.window();
		const least = (to - from) * NARROWEST_COLUMN / this.plotWidth();
		const seconds = COLUMN_SECONDS.find((each) => each >= least) ?? Math.ceil(least / 3600) * 3600;
		const first = Math.floor(from / seconds);
		const grid = { start: first * seconds, step: seconds / HEAT_ROWS, columns: Math.max(1, Math.ceil(to / seconds) - first) };
		return { grid, query: { start: encodeTime(grid.start), step: encodeTime(grid.step), cells: String(grid.columns * HEAT_ROWS) } };
	}

	/** @param {HeatMap["grid"]} grid @param {import("./source.js").Cells} cells */
	show(grid, cells) {
		this.grid = grid;
		this.cells = cells;
	}

	/** @param {number} cell */
	timeOf(cell) {
		return this.grid.start + cell * this.grid.step;
	}

	/** @param {Point} point */
	cellAt({ x, y }) {
		const column = clamp(Math.floor((x - HEAT_LEFT) / this.columnWidth()), 0, this.grid.columns - 1);
		return column * HEAT_ROWS + clamp(Math.floor((y - HEAT_TOP) / HEAT_CELL_HEIGHT), 0, HEAT_ROWS - 1);
	}

	/** The top left corner. @param {number} cell */
	cornerOf(cell) {
		const x = HEAT_LEFT + Math.floor(cell / HEAT_ROWS) * this.columnWidth();
		return { x: Math.round(x * devicePixelRatio) / devicePixelRatio, y: HEAT_TOP + cell % HEAT_ROWS * HEAT_CELL_HEIGHT };
	}

	/** @param {number} a @param {number} b @returns {Span} */
	spanOfCells(a, b) {
		return [this.timeOf(Math.min(a, b)), this.timeOf(Math.max(a, b) + 1)];
	}

	/** @param {Point} start @param {Point} end */
	spanBetween(start, end) {
		if (Math.abs(end.x - start.x) >= STEADY_PIXELS) return this.spanOfCells(this.cellAt(start), this.cellAt(end));
		const [first, last] = [start.y, end.y].map((y) => this.cellAt({ x: start.x, y })).sort((a, b) => a - b);
		const shift = this.findStripe(first, last);
		return this.spanOfCells(first + shift, last + shift);
	}

	/**
	 * A narrow column is hard to hit, so a drag down one moves to a near one that plainly stands out.
	 * Returns by how many cells. @param {number} first @param {number} last
	 */
	findStripe(first, last) {
		const reach = Math.floor(STEADY_PIXELS / this.columnWidth());
		const near = Array.from({ length: 2 * reach + 1 }, (_, i) => (i - reach) * HEAT_ROWS)
			.filter((shift) => first + shift >= 0 && last + shift < this.cells.counts.length)
			.map((shift) => ({ shift, sum: this.cells.counts.slice(first + shift, last + shift + 1).reduce((a, b) => a + b, 0) }))
			.sort((a, b) => b.sum - a.sum);
		return near.length > 1 && near[0].sum > 1.5 * near[1].sum + 3 ? near[0].shift : 0;
	}

	/** @param {number} cell @param {Point} point */
	describe(cell, point) {
		const dragged = this.ranges.dragged?.span;
		if (dragged) showTooltip(this.canvas, point, spanText(...dragged), durationText(dragged[1] - dragged[0]));
		else if (point.x < HEAT_LEFT || point.y < HEAT_TOP) hideTooltip();
		else {
			showTooltip(this.canvas, point, spanText(...this.spanOfCells(cell, cell)), counted(this.cells.counts[cell] ?? 0, "sample"),
				this.cells.matches && `${this.cells.matches[cell]} matched`);
		}
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { cursor } = this;
		const move = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -HEAT_ROWS, ArrowRight: HEAT_ROWS }[event.key];
		if (event.altKey || (!move && event.key !== "Enter")) return;
		event.preventDefault();
		cursor.isShown = true;
		cursor.cell = clamp(cursor.cell + (move ?? 0), 0, this.grid.columns * HEAT_ROWS - 1);
		if (move && !event.shiftKey) cursor.anchor = cursor.cell;
		const span = this.spanOfCells(cursor.anchor, cursor.cell);
		if (move) this.ranges.preview(event.shiftKey ? span : undefined, false);
		else this.ranges.choose(span, event.shiftKey);
		this.describe(cursor.cell, this.cornerOf(cursor.cell));
	}

	/** @param {CanvasRenderingContext2D} context */
	drawCells(context) {
		const { counts, matches } = this.cells;
		const most = counts.reduce((a, b) => Math.max(a, b), 1);
		const shades = Array.from({ length: HEAT_SHADES + 1 }, (_, i) => heatColour(i / HEAT_SHADES, darkScheme.matches));
		const idle = themeValue("well");
		const gap = this.columnWidth() >= 8 ? 1 : 0;
		for (let column = 0; column < this.grid.columns; column++) {
			const first = column * HEAT_ROWS;
			const { x } = this.cornerOf(first);
			const width = this.cornerOf(first + HEAT_ROWS).x - x - gap;
			/** @param {number} row @param {number} rows @param {string} colour @param {number} alpha */
			const paint = (row, rows, colour, alpha) => {
				context.fillStyle = colour;
				context.globalAlpha = alpha;
				context.fillRect(x, HEAT_TOP + row * HEAT_CELL_HEIGHT, width, rows * HEAT_CELL_HEIGHT);
			};
			paint(0, clamp(Math.ceil((this.ranges.duration - this.timeOf(first)) / this.grid.step), 0, HEAT_ROWS), idle, 1);
			for (let row = 0; row < HEAT_ROWS; row++) {
				const [count, matched] = [counts[first + row], matches?.[first + row]];
				if (count) paint(row, 1, shades[Math.round(HEAT_SHADES * count / most)], matches ? 0.3 : 1);
				if (matched) paint(row, 1, matchColour(true), 0.15 + 0.85 * matched / most);
			}
		}
		context.globalAlpha = 1;
		byId("heat-scale").textContent = `${counted(most, "sample")} in ${durationText(this.grid.step)}`;
	}

	/** A range is the end of one column, whole columns, and the start of another. @param {Span} span */
	outlineOf(span) {
		const [first, last] = span.map((time) => clamp(Number(((time - this.grid.start) / this.grid.step).toFixed(3)), 0, this.grid.columns * HEAT_ROWS));
		const path = new Path2D();
		if (first >= last) return path;
		const [start, end] = [this.cornerOf(Math.floor(first)), this.cornerOf(Math.ceil(last) - 1)];
		const [width, bottom, endBottom] = [this.columnWidth(), HEAT_TOP + HEAT_HEIGHT, end.y + HEAT_CELL_HEIGHT];
		const corners = start.x === end.x ? [[start.x, start.y], [start.x + width, start.y], [start.x + width, endBottom], [start.x, endBottom]] : [
			[start.x, start.y], [start.x + width, start.y], [start.x + width, HEAT_TOP], [end.x + width, HEAT_TOP],
			[end.x + width, endBottom], [end.x, endBottom], [end.x, bottom], [start.x, bottom],
		];
		for (const [x, y] of corners) path.lineTo(x, y);
		path.closePath();
		return path;
	}

	/** @param {CanvasRenderingContext2D} context */
	drawRanges(context) {
		const outlines = ["baseline", "range"].flatMap((name) => {
			const span = this.ranges.spanOf(name);
			return span ? [{ name, path: this.outlineOf(span) }] : [];
		});
		// Only what is outside the ranges is painted, so that an outline hides no narrow one.
		context.save();
		for (const { path } of outlines) {
			const outside = new Path2D(path);
			outside.rect(0, 0, this.canvas.clientWidth, this.canvas.clientHeight);
			context.clip(outside, "evenodd");
		}
		context.fillStyle = themeValue("veil");
		if (this.ranges.spanOf("range")) context.fillRect(HEAT_LEFT, HEAT_TOP, this.plotWidth(), HEAT_HEIGHT);
		context.lineWidth = 4;
		for (const { name, path } of outlines) {
			context.strokeStyle = themeValue(name);
			context.stroke(path);
		}
		context.restore();
		context.lineWidth = 2;
		if (this.cursor.isShown) {
			context.strokeStyle = themeValue("ink");
			context.stroke(this.outlineOf(this.spanOfCells(this.cursor.cell, this.cursor.cell)));
		}
	}

	/** @param {CanvasRenderingContext2D} context */
	drawAxes(context) {
		const seconds = this.grid.step * HEAT_ROWS;
		const perSecond = this.columnWidth() / seconds;
		context.fillStyle = themeValue("muted");
		for (const time of axisTicks(this.grid.start, this.grid.start + this.grid.columns * seconds, Math.max(seconds, 58 / perSecond))) {
			const x = Math.round(HEAT_LEFT + (time - this.grid.start) * perSecond);
			if (x + 32 > HEAT_LEFT + this.plotWidth()) break;
			context.fillRect(x, HEAT_TOP - 12, 1, 10);
			context.fillText(momentText(time), x + 4, HEAT_TOP - 7);
		}
		context.textAlign = "right";
		for (const share of [0, 0.5, 1]) {
			context.fillText(share ? durationText(share * seconds) : "+0", HEAT_LEFT - 6, HEAT_TOP + 5 + share * (HEAT_HEIGHT - 10), HEAT_LEFT - 6);
		}
	}

	draw() {
		const context = prepareCanvas(this.canvas, HEAT_LEFT + this.plotWidth() + 2, HEAT_TOP + HEAT_HEIGHT + 2);
		this.drawCells(context);
		this.drawRanges(context);
		this.drawAxes(context);
	}
}
