// Samples counted in equal cells of time: see src/analysis/browse/activity.h.
import { countStates } from "./states.js";
import { eachSelected } from "./tree.js";

/**
 * @typedef {import("./tree.js").SampleSelection} SampleSelection
 * @typedef {import("./search.js").Search} Search
 * @typedef {import("./source.js").Cells} Cells
 * @typedef {{step: number, count: number}} Grid
 */

/** @param {Grid} grid @param {Search} [search] @returns {Cells} */
function emptyCells({ count }, search) {
	return { counts: Array(count).fill(0), ...search && { matches: Array(count).fill(0) } };
}

/** @param {SampleSelection} selection @param {Grid} grid @param {(Cells | undefined)[]} byThread @param {Search} [search] */
function countCells(selection, grid, byThread, search) {
	eachSelected(selection, (series, at) => {
		const cells = byThread[series.threads[at]];
		if (!cells) return;
		const cell = Math.floor((series.times[at] - selection.from) / grid.step);
		cells.counts[cell]++;
		if (cells.matches && search) cells.matches[cell] += search.stacks[series.stacks[at]];
	});
}

/** @param {import("./unpack.js").Store} store @param {SampleSelection} selection @param {Grid} grid @param {Search} [search] */
export function activityOfAll(store, selection, grid, search) {
	const cells = emptyCells(grid, search);
	countCells(selection, grid, store.threads.map(() => cells), search);
	return cells;
}

/** @param {import("./unpack.js").Store} store @param {SampleSelection} selection @param {Grid} grid @param {number} limit @param {Search} [search] */
export function activityByThread(store, selection, grid, limit, search) {
	const samples = store.threads.map(() => 0);
	eachSelected(selection, (series, at) => { samples[series.threads[at]]++; });
	/** @type {Map<number, {thread: number, samples: number}>} */
	const seen = new Map();
	store.threads.forEach(({ tid }, thread) => {
		if (samples[thread]) seen.set(tid, { thread, samples: samples[thread] + (seen.get(tid)?.samples ?? 0) });
	});
	const busiest = [...seen.values()].sort((a, b) => b.samples - a.samples || a.thread - b.thread).slice(0, limit);
	const tracks = busiest.map((track) => {
		const { pid, tid, groups } = store.threads[track.thread];
		return { pid, tid, name: store.functions[groups[0]].name, samples: track.samples, ...emptyCells(grid, search) };
	});
	const byTid = new Map(tracks.map((track) => [track.tid, track]));
	countCells(selection, grid, store.threads.map(({ tid }) => byTid.get(tid)), search);
	if (!store.changes.times.length) return { count: seen.size, tracks };
	const states = countStates(store.changes, selection.from, grid, [...byTid.keys()]);
	return { count: seen.size, tracks: tracks.map((track, i) => ({ ...track, states: states[i] })) };
}
