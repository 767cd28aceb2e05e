// Turns the state into questions, and hands the answers to the views.
import { darkScheme } from "./colours.js";
import { connectControls, showControls } from "./controls.js";
import { byId } from "./dom.js";
import { showFiles } from "./files.js";
import { FlameView } from "./flame_view.js";
import { showFilters, showHeader, showTotals } from "./header.js";
import { HeatMap } from "./heat_map.js";
import { Ranges } from "./ranges.js";
import { saveSvg } from "./save_svg.js";
import { openSource } from "./source.js";
import { ViewState } from "./state.js";
import { Tables } from "./tables.js";
import { Timeline } from "./timeline.js";

/** @typedef {import("./source.js").Answers} Answers @typedef {import("./source.js").Query} Query */

const LIVE_INTERVAL_MS = 1000;
/** Up to this long, a recording's heat map is narrow enough to stand beside its timeline. */
const SHORT_SECONDS = 150;
const SAMPLES_IN_A_TRACK_CELL = 8;

/** @param {unknown} error */
function showError(error) {
	// A plain Error is a refusal, and any other kind is a fault of the page.
	if (error instanceof Error && error.name !== "Error") console.error(error);
	byId("error").hidden = !error;
	byId("error").textContent = error instanceof Error ? error.message : "";
}

class Page {
	/** @param {import("./source.js").Source} source @param {boolean} isFolder */
	constructor(source, isFolder) {
		this.source = source;
		this.isFolder = isFolder;
		this.state = new ViewState(source.defaults, () => this.update());
		this.ranges = new Ranges(this.state, () => this.drawOverview());
		this.heatMap = new HeatMap(this.ranges);
		this.timeline = new Timeline(this.ranges, this.state);
		this.flame = new FlameView(this.state);
		this.tables = new Tables(this.state);
		/** The last answer of each route. @type {Map<string, {key: string, answer: unknown}>} */
		this.answers = new Map();
		this.isUpdating = false;
		this.isStale = false;
		this.isLive = false;
		this.isPaused = false;
		this.liveTimer = 0;
		connectControls(this.ranges);
		byId("save").onclick = () => saveSvg(this.flame, byId("title").textContent ?? "",
			[byId("selected"), byId("matched"), ...document.querySelectorAll(".chip")].map((each) => each.firstChild?.textContent).filter(Boolean).join(" \u00b7 "));
		byId("live").onclick = () => {
			this.isPaused = !this.isPaused;
			this.update();
		};
		addEventListener("resize", () => this.update());
		darkScheme.addEventListener("change", () => this.update());
	}

	/** @template {keyof Answers} Route @param {Route} route @param {Query} query */
	async ask(route, query) {
		const whole = { ...this.state.pick("file", "before"), ...query };
		const key = JSON.stringify(whole);
		if (this.answers.get(route)?.key !== key) this.answers.set(route, { key, answer: await this.source.ask(route, whole) });
		return /** @type {Answers[Route]} */ (this.answers.get(route)?.answer);
	}

	/** One round of questions at a time. Changes that come meanwhile make one more round. */
	async update() {
		this.isStale = true;
		if (this.isUpdating) return;
		this.isUpdating = true;
		clearTimeout(this.liveTimer);
		document.body.ariaBusy = "true";
		const began = performance.now();
		while (this.isStale) {
			this.isStale = false;
			await this.show().then(showError, showError);
		}
		document.body.ariaBusy = "false";
		this.isUpdating = false;
		if (!this.isLive || this.isPaused) return;
		// The server shares a machine with what it measures, so it gets to rest most of the time.
		this.liveTimer = setTimeout(() => {
			this.answers.clear();
			this.update();
		}, Math.max(LIVE_INTERVAL_MS, 4 * (performance.now() - began)));
	}

	async show() {
		const { values } = this.state;
		const isList = this.isFolder && !values.file;
		byId("files").hidden = !isList;
		byId("home").hidden = !this.isFolder || isList;
		if (isList || this.answers.get("summary")?.key !== JSON.stringify(this.state.pick("file", "before"))) {
			byId("recording").hidden = byId("verdict").hidden = !this.isLive;
			if (values.file) byId("title").textContent = values.file;
		}
		if (!isList) return this.showRecording();
		this.answers.clear();
		showFiles((await this.source.ask("files", {})).files, this.state);
	}

	async showRecording() {
		const { values } = this.state;
		const { recordings, is_live: isLive } = await this.ask("summary", {});
		if (recordings.length < 2) values.show = "after";
		const shown = recordings[Number(values.show === "before")];
		const event = shown.events.find(({ name }) => name === values.event) ?? shown.events.at(0);
		if (event && event.name !== values.event) values.event = "";
		this.isLive = isLive;
		this.ranges.duration = shown.duration;
		byId("recording").hidden = byId("verdict").hidden = false;
		byId("live").hidden = !isLive;
		byId("live").ariaPressed = String(!this.isPaused);
		byId("live").textContent = this.isPaused ? "Paused" : "Live";
		showHeader(this.source.title, recordings, shown);
		showControls(values, shown.events);
		showFilters(this.ranges, recordings);
		const isComparison = values.baseline ? values.baseline !== "none" : recordings.length > 1;
		await this.showOverview(shown);
		await this.showStacks(event, isComparison);
	}

	/** @param {import("./source.js").Recording} shown */
	async showOverview({ duration, verdict }) {
		const overview = byId("overview");
		overview.hidden = byId("time-tools").hidden = !duration;
		if (!duration || this.state.values.overview === "hide") return;
		overview.classList.toggle("short", duration <= SHORT_SECONDS);
		overview.style.setProperty("--columns", String(Math.ceil(duration)));
		const query = this.state.pick("show", "event", "search", "kernel");
		const heat = this.heatMap.plan();
		const tracks = this.timeline.plan(SAMPLES_IN_A_TRACK_CELL * duration / verdict.samples);
		this.heatMap.show(heat.grid, await this.ask("heatmap", { ...query, ...this.state.pick("threads"), ...heat.query }));
		this.timeline.show(tracks.grid, await this.ask("timeline", { ...query, ...tracks.query }));
		this.drawOverview();
	}

	drawOverview() {
		this.heatMap.draw();
		this.timeline.draw();
	}

	/** @param {import("./source.js").SampledEvent | undefined} event @param {boolean} isComparison */
	async showStacks(event, isComparison) {
		const { state, tables } = this;
		const query = state.pick("show", "event", "range", "baseline", "threads", "kernel");
		tables.event = event;
		if (state.values.view === "flame") {
			const answer = await this.ask("flame", { ...query, ...state.pick("search", "group", "fold", "reverse", "zoom") });
			showTotals(answer, event);
			this.flame.show(answer, event);
			this.flame.draw();
		} else {
			const answer = await this.ask("functions", { ...query, ...state.pick("search"), sort: tables.order(isComparison), limit: String(tables.limit) });
			showTotals(answer, event);
			tables.showFunctions(answer);
		}
		if (state.values.function) tables.showDetails(await this.ask("function", { ...query, ...state.pick("function") }));
	}
}

try {
	const source = await openSource();
	const page = new Page(source, (await source.ask("files", {})).is_folder);
	// For the console, and for tests.
	Object.assign(window, { sear: { ask: source.ask, page } });
	await page.update();
} catch (error) {
	showError(error);
	document.body.ariaBusy = "false";
}
