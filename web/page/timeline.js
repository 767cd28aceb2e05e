// A track for each thread, as high at each moment as the thread was busy.
import { matchColour } from "./colours.js";
import { byId, clamp, make, prepareCanvas, refill, showTooltip, themeValue } from "./dom.js";
import { axisTicks, counted, durationText, momentText, spanText } from "./format.js";
import { STEADY_PIXELS } from "./ranges.js";
import { encodeTime } from "./state.js";
import { STATE_NAMES, statesText } from "./states.js";

/** @typedef {import("./ranges.js").Point} Point */

const LOWEST_TRACK = 18;
const HIGHEST_TRACK = 38;
const AXIS_HEIGHT = 18;
const TRACK_CELL_WIDTH = 3;
const MOST_TRACKS = 200;

export class Timeline {
	/** @param {import("./ranges.js").Ranges} ranges @param {import("./state.js").ViewState} state */
	constructor(ranges, state) {
		this.ranges = ranges;
		this.state = state;
		this.canvas = /** @type {HTMLCanvasElement} */ (byId("tracks"));
		this.grid = { start: 0, step: 1, count: 1 };
		this.trackHeight = LOWEST_TRACK;
		/** @type {import("./source.js").Answers["timeline"]} */
		this.answer = { count: 0, tracks: [] };
		ranges.attach(this.canvas, (start, end) => this.spanBetween(start, end), (point) => this.timeAt(point), (point) => this.describe(point));
	}

	width() {
		return Math.max(1, byId("tracks-plot").clientWidth);
	}

	/** A cell much shorter than the sampling period would show the period, not the work. @param {number} shortest */
	plan(shortest) {
		const [start, end] = this.ranges.window();
		const wanted = Math.max((end - start) * TRACK_CELL_WIDTH / this.width(), Math.min(shortest, (end - start) / 60));
		const step = Math.ceil(wanted * 1e6) / 1e6;
		const grid = { start, step, count: Math.ceil((end - start) / step) };
		return { grid, query: { start: encodeTime(start), step: encodeTime(step), cells: String(grid.count), limit: String(MOST_TRACKS) } };
	}

	/** @param {Timeline["grid"]} grid @param {Timeline["answer"]} answer */
	show(grid, answer) {
		this.grid = grid;
		this.answer = answer;
		const room = parseFloat(getComputedStyle(byId("timeline")).maxHeight) - AXIS_HEIGHT;
		this.trackHeight = clamp(Math.floor(room / Math.max(1, answer.tracks.length)), LOWEST_TRACK, HIGHEST_TRACK);
		byId("timeline").style.setProperty("--track", `${this.trackHeight}px`);
	}

	/** @param {Point} point */
	timeAt({ x }) {
		return this.grid.start + clamp(x / this.width(), 0, 1) * this.grid.step * this.grid.count;
	}

	/** @param {number} time */
	xOf(time) {
		return (time - this.grid.start) / (this.grid.step * this.grid.count) * this.width();
	}

	/** With no more digits than a pixel is worth. @param {number} time */
	rounded(time) {
		return Number(time.toFixed(clamp(Math.ceil(-Math.log10(this.grid.step * this.grid.count / this.width())), 0, 6)));
	}

	/** @param {Point} start @param {Point} end @returns {import("./ranges.js").Span | undefined} */
	spanBetween(start, end) {
		const [from, to] = [start, end].map((point) => this.rounded(this.timeAt(point))).sort((a, b) => a - b);
		return Math.abs(end.x - start.x) >= STEADY_PIXELS && from < to ? [from, to] : undefined;
	}

	/** @param {Point} point */
	describe(point) {
		const dragged = this.ranges.dragged?.span;
		const track = this.answer.tracks[Math.floor(point.y / this.trackHeight)];
		const cell = Math.floor(point.x / this.width() * this.grid.count);
		const count = track?.counts[cell] ?? 0;
		if (dragged) showTooltip(this.canvas, point, spanText(...dragged), durationText(dragged[1] - dragged[0]));
		else {
			showTooltip(this.canvas, point, momentText(this.rounded(this.timeAt(point))),
				track && `${track.name}: ${counted(count, "sample")} in ${durationText(this.grid.step)}`,
				track?.states && statesText(track.states, cell, this.grid.step * 1e6));
		}
	}

	chosenTids() {
		return this.state.values.threads.split(",").filter(Boolean).map(Number);
	}

	/** @param {number} tid @param {boolean} keepsOthers */
	chooseThread(tid, keepsOthers) {
		const chosen = this.chosenTids();
		const others = keepsOthers ? chosen.filter((each) => each !== tid) : [];
		const isDropped = chosen.includes(tid) && (keepsOthers || chosen.length === 1);
		this.state.go({ threads: (isDropped ? others : [...others, tid]).join(",") });
	}

	drawNames() {
		const { count, tracks } = this.answer;
		const chosen = this.chosenTids();
		refill(byId("track-names"), ...tracks.map(({ pid, tid, name, samples }) => make("button", {
			name: String(tid),
			ariaPressed: String(chosen.includes(tid)),
			title: `${name}: thread ${tid} of process ${pid}, ${counted(samples, "sample")}\nClick to see it alone; Shift-click adds it`,
			onclick: (event) => this.chooseThread(tid, event.shiftKey || event.ctrlKey || event.metaKey),
		}, make("span", {}, name), make("small", {}, String(tid)))));
		byId("track-count").textContent = count > tracks.length ? `busiest ${tracks.length} of ${count}` : counted(count, "thread");
	}

	drawAxis() {
		const context = prepareCanvas(/** @type {HTMLCanvasElement} */ (byId("time-axis")), this.width(), AXIS_HEIGHT);
		const length = this.grid.step * this.grid.count;
		context.fillStyle = themeValue("muted");
		for (const time of axisTicks(this.grid.start, this.grid.start + length, 64 * length / this.width())) {
			const x = Math.round(this.xOf(time));
			if (x + 4 + context.measureText(momentText(time)).width > this.width()) break;
			context.fillRect(x, 6, 1, 10);
			context.fillText(momentText(time), x + 4, 11);
		}
	}

	/** Each cell is split by the shares of its states. @param {CanvasRenderingContext2D} context @param {import("./states.js").StateCells} states @param {number} row */
	drawStates(context, states, row) {
		const cellWidth = this.width() / this.grid.count;
		const bottoms = Array(this.grid.count).fill((row + 1) * this.trackHeight - 2);
		for (const name of STATE_NAMES) {
			context.fillStyle = themeValue(name);
			states[name].forEach((time, cell) => {
				const [x, height] = [Math.round(cell * cellWidth), (this.trackHeight - 2) * time / (this.grid.step * 1e6)];
				bottoms[cell] -= height;
				if (time) context.fillRect(x, bottoms[cell], Math.round((cell + 1) * cellWidth) - x, height);
			});
		}
	}

	/** @param {CanvasRenderingContext2D} context */
	drawTracks(context) {
		const { tracks } = this.answer;
		const most = tracks.reduce((a, track) => Math.max(a, ...track.counts), 1);
		/** The root keeps a quiet thread visible beside a busy one. @param {number} count */
		const heightOf = (count) => Math.max(1, (this.trackHeight - 3) * Math.sqrt(count / most));
		const cellWidth = this.width() / this.grid.count;
		const chosen = this.chosenTids();
		const [well, busy] = [themeValue("well"), themeValue("busy")];
		/** @param {number[]} counts @param {number} row @param {string} colour */
		const plot = (counts, row, colour) => {
			context.fillStyle = colour;
			counts.forEach((count, cell) => {
				if (!count) return;
				const [x, height] = [Math.round(cell * cellWidth), heightOf(count)];
				context.fillRect(x, (row + 1) * this.trackHeight - 2 - height, Math.round((cell + 1) * cellWidth) - x, height);
			});
		};
		tracks.forEach(({ tid, counts, matches, states }, row) => {
			const alpha = chosen.length && !chosen.includes(tid) ? 0.3 : 1;
			context.globalAlpha = 1;
			context.fillStyle = well;
			context.fillRect(0, row * this.trackHeight, this.width(), this.trackHeight - 2);
			context.globalAlpha = matches ? 0.3 * alpha : alpha;
			if (states) this.drawStates(context, states, row);
			else plot(counts, row, busy);
			context.globalAlpha = alpha;
			plot(matches ?? [], row, matchColour(true));
		});
	}

	draw() {
		this.drawNames();
		this.drawAxis();
		const height = Math.max(1, this.answer.tracks.length) * this.trackHeight;
		const context = prepareCanvas(this.canvas, this.width(), height);
		this.drawTracks(context);
		for (const name of ["baseline", "range"]) {
			const span = this.ranges.spanOf(name);
			if (!span) continue;
			const [left, right] = span.map((time) => Math.round(clamp(this.xOf(time), -9, this.width() + 9)));
			context.fillStyle = themeValue(name);
			context.globalAlpha = 0.16;
			context.fillRect(left, 0, right - left, height);
			context.globalAlpha = 1;
			for (const x of [left, right]) context.fillRect(x - 1, 0, 2, height);
		}
	}
}
