// The server's routes, answered from a saved page's own samples: see src/view/web/routes.c.
import { activityByThread, activityOfAll } from "./activity.js";
import { findFrames } from "./frames.js";
import { runSearch, searchTotal } from "./search.js";
import { findShares } from "./shares.js";
import { TreeSums, buildTree, keyOf } from "./tree.js";
import { GROUPINGS } from "./unpack.js";

/**
 * @typedef {import("./source.js").Query} Query
 * @typedef {import("./tree.js").SampleSelection} SampleSelection
 * @typedef {import("./tree.js").Shape} Shape
 * @typedef {import("./tree.js").Tree} Tree
 * @typedef {import("./unpack.js").Store} Store
 */

const KEPT_TREES = 3;
/** Zooms of about one depth share a tree. */
const DEPTH_STEP = 256;

/** @param {string | number} seconds */
function microseconds(seconds) {
	return Math.round(Number(seconds) * 1e6);
}

/** @param {string} [text] */
function boundsOf(text) {
	const [from, to] = text ? text.split(",").map(microseconds) : [0, Infinity];
	return { from, to };
}

/** The chosen samples, and those to compare with if any. @param {Store} store @param {boolean} isPair @param {Query} query */
function selectionsOf(store, isPair, query) {
	/** @param {number} recording @param {string} [event] */
	const find = (recording, event) => store.series.find((each) => each.recording === recording && (!event || each.event === event));
	const shown = Number(query.show === "before");
	const series = find(shown, query.event);
	if (query.event && !series) throw new Error(`the recording has no samples of the event '${query.event}'`);
	const tids = query.threads ? query.threads.split(",").map(Number) : undefined;
	/** @type {SampleSelection} */
	const selected = { series, ...boundsOf(query.range), threads: tids && store.threads.map(({ tid }) => tids.includes(tid)) };
	if (query.baseline === "none" || (!query.baseline && !isPair)) return [selected];
	if (query.baseline) return [selected, { ...selected, ...boundsOf(query.baseline) }];
	return [selected, { series: find(1 - shown, series?.event) ?? find(1 - shown), ...boundsOf() }];
}

class Answer {
	/** @param {Store} store @param {boolean} isPair @param {(shape: Shape) => Tree} treeOf @param {Query} query */
	constructor(store, isPair, treeOf, query) {
		this.store = store;
		this.treeOf = treeOf;
		this.query = query;
		this.selections = selectionsOf(store, isPair, query);
		this.hidesKernel = query.kernel === "hide";
		this.search = query.search ? runSearch(store, query.search, this.hidesKernel) : undefined;
		this.limit = Number(query.limit || 200);
	}

	/** @param {string} key @param {number[]} amounts */
	sides(key, amounts) {
		return { [key]: amounts.slice(0, 2), ...this.selections[1] && { [`baseline_${key}`]: amounts.slice(2) } };
	}

	/** @param {number} id */
	named(id) {
		return { ...this.store.functions[id], ...this.search?.functions[id] && { matches: true } };
	}

	/** @param {boolean} byLine @param {number} [neededDepth] if only the outer frames matter */
	sum(byLine, neededDepth = 0) {
		const grouping = GROUPINGS.indexOf(byLine ? "none" : this.query.group || "name");
		const folding = (!byLine && this.query.fold) || "none";
		const mostDepth = folding === "none" ? Math.ceil(neededDepth / DEPTH_STEP) * DEPTH_STEP : 0;
		const sums = new TreeSums(this.treeOf({ grouping, folding, hidesKernel: this.hidesKernel, byLine, mostDepth }), this.selections);
		const totals = { ...this.sides("total", sums.whole()), ...this.search && { matched: searchTotal(this.search, this.selections[0]) } };
		return { sums, totals };
	}

	flame() {
		const { reverse, zoom, width, rows } = this.query;
		const options = { isReversed: reverse === "1", zoom: (zoom ?? "").split(";").filter(Boolean), width: Number(width || 2000), rows: Number(rows || 200) };
		const { sums, totals } = this.sum(false, options.isReversed ? 0 : options.zoom.length + options.rows + 1);
		const found = findFrames(sums, options);
		const used = [...new Set(found.frames.map((frame) => frame.id))];
		const places = new Map(used.map((id, place) => [id, place]));
		const frames = found.frames.map(({ id, depth, self, total }) => ({ depth, function: places.get(id), self, ...this.sides("total", total) }));
		return { ...totals, zoomed: found.zoomed, is_cut: found.isCut, frames, functions: used.map((id) => this.named(id)) };
	}

	/** @param {import("./shares.js").Share[]} shares @param {(id: number) => object} describe */
	rows(shares, describe = (id) => this.named(id)) {
		return shares.slice(0, this.limit).map(({ id, self, total }) => ({ ...describe(id), ...this.sides("self", self), ...this.sides("total", total) }));
	}

	functions() {
		const { sums, totals } = this.sum(true);
		const shares = findShares(sums, "functions", 0, this.query.sort || "self").filter(({ id }) => this.search?.functions[id] ?? true);
		return { ...totals, functions: this.rows(shares), count: shares.length };
	}

	function() {
		const { sums, totals } = this.sum(true);
		const { functions, lines } = this.store;
		const chosen = Math.max(0, functions.findIndex((each) => each.kind !== "group" && keyOf(each) === this.query.function));
		/** @param {import("./shares.js").Rows} rows */
		const find = (rows) => findShares(sums, rows, chosen, "total");
		const [itself] = this.rows(find("itself"));
		return {
			...totals, ...itself && { function: itself }, callers: this.rows(find("callers")), callees: this.rows(find("callees")),
			lines: this.rows(find("lines"), (id) => ({ file: lines.files[id], line: lines.numbers[id] })),
		};
	}

	cells() {
		const grid = { step: microseconds(this.query.step || 0.02), count: Number(this.query.cells || 500) };
		const from = microseconds(this.query.start || 0);
		return { grid, selection: { ...this.selections[0], from, to: from + grid.step * grid.count } };
	}

	heatmap() {
		const { grid, selection } = this.cells();
		return activityOfAll(this.store, selection, grid, this.search);
	}

	timeline() {
		const { grid, selection } = this.cells();
		return activityByThread(this.store, { ...selection, threads: undefined }, grid, this.limit, this.search);
	}
}

/** @param {Store} store @param {import("./source.js").Summary} summary @returns {(route: keyof import("./source.js").Answers, query: Query) => unknown} */
export function localRoutes(store, summary) {
	/** @type {Map<string, Tree>} */
	const trees = new Map();
	/** @param {Shape} shape */
	const treeOf = (shape) => {
		const key = JSON.stringify(shape);
		const tree = trees.get(key) ?? buildTree(store, shape);
		trees.delete(key);
		trees.set(key, tree);
		if (trees.size > KEPT_TREES) trees.delete([...trees.keys()][0]);
		return tree;
	};
	return (route, query) => {
		if (route === "summary") return summary;
		if (route === "files") return { is_folder: false, files: [] };
		return new Answer(store, summary.recordings.length > 1, treeOf, query)[route]();
	};
}
