// The frames that are wide enough to draw at one zoom: see src/analysis/browse/frames.c.
import { keyOf, noAmounts } from "./tree.js";

/**
 * @typedef {import("./tree.js").Compared} Compared
 * @typedef {import("./tree.js").TreeSums} TreeSums
 * @typedef {{id: number, total: Compared, nodes: number[], starts: number[]}} Fork
 */

/** What follows a frame, by function. @param {TreeSums} sums @param {Fork} from @param {boolean} isReversed */
function findForks(sums, from, isReversed) {
	const { labels, parents, ends } = sums.tree;
	/** @type {Fork[]} */
	const forks = [];
	/** @type {Map<number, Fork>} */
	const known = new Map();
	/** @param {number} node @param {number} start */
	const step = (node, start) => {
		let fork = known.get(labels[node]);
		if (!fork) {
			fork = { id: labels[node], total: noAmounts(), nodes: [], starts: [] };
			known.set(fork.id, fork);
			forks.push(fork);
		}
		fork.nodes.push(node);
		fork.starts.push(start);
		sums.add(fork.total, start, isReversed ? start + 1 : ends[start]);
	};
	if (!isReversed) {
		for (let child = from.nodes[0] + 1; child < ends[from.nodes[0]]; child = ends[child]) step(child, child);
	} else if (!from.id) {
		for (let node = 1; node < labels.length; node++) if (!sums.isEmpty(node, node + 1)) step(node, node);
	} else {
		from.nodes.forEach((node, i) => parents[node] && step(parents[node], from.starts[i]));
	}
	return forks.sort((a, b) => a.id - b.id);
}

/** @param {TreeSums} sums @param {{isReversed: boolean, zoom: string[], width: number, rows: number}} options */
export function findFrames(sums, { isReversed, zoom, width, rows }) {
	/** @type {{id: number, depth: number, self: number[], total: Compared}[]} */
	const frames = [];
	/** @param {Fork} from @param {number} depth */
	const expand = (from, depth) => {
		const forks = findForks(sums, from, isReversed);
		const self = [0, 1].map((i) => forks.reduce((left, fork) => left - fork.total[i], from.total[i]));
		frames.push({ id: from.id, depth, self, total: from.total });
		return forks.filter((fork) => fork.total[1]);
	};
	let forks = expand({ id: 0, total: sums.whole(), nodes: [0], starts: [0] }, 0);
	for (const key of zoom) {
		const next = forks.find((fork) => keyOf(sums.tree.store.functions[fork.id]) === key);
		if (!next) break;
		forks = expand(next, frames.length);
	}
	const zoomed = frames.length - 1;
	const least = 1 / width * frames[zoomed].total[1];
	let isCut = false;
	/** @param {Fork[]} siblings @param {number} depth */
	const descend = (siblings, depth) => {
		for (const fork of siblings) {
			if (fork.total[1] < least) continue;
			if (depth - zoomed > rows) isCut = true;
			else descend(expand(fork, depth), depth + 1);
		}
	};
	descend(forks, zoomed + 1);
	return { frames, zoomed, isCut };
}
