// The time that threads spent in each state: see src/analysis/browse/states.h.

/**
 * @typedef {{times: Float64Array, tids: Uint32Array, states: Uint32Array, end: number}} StateChanges
 * @typedef {"running" | "waiting" | "sleeping" | "blocked"} StateName
 * @typedef {Record<StateName, number[]>} StateCells microseconds in each cell
 */

/** In the order of enum task_state. @type {StateName[]} */
export const STATE_NAMES = ["running", "waiting", "sleeping", "blocked"];

/** @param {StateChanges} changes @param {number} from @param {import("./activity.js").Grid} grid @param {number[]} tids @returns {StateCells[]} */
export function countStates(changes, from, { step, count }, tids) {
	const to = Math.min(from + step * count, changes.end);
	const zeros = () => Array(count).fill(0);
	const tracks = new Map(tids.map((tid) => [tid, { state: 0, since: 0, cells: { running: zeros(), waiting: zeros(), sleeping: zeros(), blocked: zeros() } }]));
	/** @param {{state: number, since: number, cells: StateCells}} track @param {number} until */
	const countSpan = ({ state, since, cells }, until) => {
		for (let time = Math.max(since, from); state && time < until;) {
			const cell = Math.floor((time - from) / step);
			const next = Math.min(from + (cell + 1) * step, until);
			cells[STATE_NAMES[state - 1]][cell] += next - time;
			time = next;
		}
	};
	for (let i = 0; i < changes.times.length && changes.times[i] < to; i++) {
		const track = tracks.get(changes.tids[i]);
		if (!track) continue;
		countSpan(track, changes.times[i]);
		track.state = changes.states[i];
		track.since = changes.times[i];
	}
	return [...tracks.values()].map((track) => {
		countSpan(track, to);
		return track.cells;
	});
}

/** @param {StateCells} states @param {number} cell @param {number} step in microseconds */
export function statesText(states, cell, step) {
	return STATE_NAMES.filter((name) => states[name][cell])
		.map((name) => `${name === "waiting" ? "waiting for a CPU" : name} ${Math.round(100 * states[name][cell] / step)}%`).join(", ");
}
