// Stacks merged from the root down, and a selection's sums over them: see src/analysis/browse/tree.h.

/**
 * @typedef {import("./unpack.js").Store} Store
 * @typedef {import("./unpack.js").Series} Series
 * @typedef {{series?: Series, from: number, to: number, threads?: boolean[]}} SampleSelection
 * @typedef {[number, number, number, number]} Compared samples and weight, then those of the baseline
 *
 * @typedef {object} Shape
 * @property {number} grouping
 * @property {string} folding
 * @property {boolean} hidesKernel
 * @property {boolean} byLine
 * @property {number} mostDepth at which stacks are cut, or 0. A few deep recursions can hold most frames.
 *
 * @typedef {object} Tree
 * @property {Store} store
 * @property {Uint32Array} labels
 * @property {Uint32Array} parents
 * @property {Uint32Array} ends
 * @property {Uint32Array} firstLeaves
 * @property {Uint32Array[]} leaves by series and sample
 */

/** @param {Float64Array} times @param {number} time */
function seekTime(times, time) {
	let low = 0;
	for (let high = times.length; low < high;) {
		const middle = (low + high) >>> 1;
		if (times[middle] < time) low = middle + 1;
		else high = middle;
	}
	return low;
}

/** @param {SampleSelection} selection @param {(series: Series, at: number) => void} visit */
export function eachSelected({ series, from, to, threads }, visit) {
	if (!series) return;
	for (let at = seekTime(series.times, from), end = seekTime(series.times, to); at < end; at++) {
		if (!threads || threads[series.threads[at]]) visit(series, at);
	}
}

/** @param {Series} series @param {number} at */
export function sampleCount(series, at) {
	return series.areSums[at] ? series.weights[at] : 1;
}

/** How a URL names a function. @param {{name: string, kind: string}} named */
export function keyOf({ name, kind }) {
	return name.replaceAll(";", ":") + (kind === "kernel" ? "_[k]" : "");
}

/** @param {Uint32Array} numbers */
function doubled(numbers) {
	const larger = new Uint32Array(2 * numbers.length);
	larger.set(numbers);
	return larger;
}

class TreeBuilder {
	/** @param {Store} store @param {Shape} shape */
	constructor(store, shape) {
		const stackCount = store.stacks.lines.length;
		this.store = store;
		this.shape = shape;
		this.count = 1;
		this.labels = new Uint32Array(2 * stackCount);
		this.parents = new Uint32Array(2 * stackCount);
		/** @type {Map<number, number>} */
		this.laterChildren = new Map();
		this.labelCount = Math.max(store.functions.length, store.lines.functions.length);
		this.labelOfLine = store.lines.functions.map((id, line) => {
			if (shape.hidesKernel && store.functions[id].kind === "kernel") return 0;
			return shape.byLine ? line : id;
		});
		this.placedRoots = new Uint32Array(stackCount);
		this.placedNodes = new Uint32Array(stackCount);
		this.unplaced = new Uint32Array(stackCount);
		this.cuts = shape.mostDepth ? this.findCuts(shape.mostDepth) : undefined;
	}

	/** By stack: the caller that it is cut to, or else minus its depth. @param {number} mostDepth */
	findCuts(mostDepth) {
		const { parents, lines } = this.store.stacks;
		const cuts = new Int32Array(lines.length);
		for (let i = 1; i < cuts.length; i++) {
			const above = cuts[parents[i]];
			if (above > 0) cuts[i] = above;
			else cuts[i] = above === -mostDepth ? parents[i] : above - Math.sign(this.labelOfLine[lines[i]]);
		}
		return cuts;
	}

	/** @param {number} parent @param {number} label */
	findChild(parent, label) {
		const next = parent + 1;
		if (next < this.count) {
			if (this.parents[next] === parent && this.labels[next] === label) return next;
			const key = parent * this.labelCount + label;
			const known = this.laterChildren.get(key);
			if (known) return known;
			this.laterChildren.set(key, this.count);
		}
		if (this.count === this.labels.length) {
			this.labels = doubled(this.labels);
			this.parents = doubled(this.parents);
		}
		this.labels[this.count] = label;
		this.parents[this.count] = parent;
		return this.count++;
	}

	/** @param {number} node @param {number} label */
	findFold(node, label) {
		if (this.shape.folding === "direct") return this.labels[node] === label ? node : 0;
		while (node && this.labels[node] !== label) node = this.parents[node];
		return node;
	}

	/** @param {number} root @param {number} stack */
	placeStack(root, stack) {
		const { parents, lines } = this.store.stacks;
		const folds = this.shape.folding !== "none";
		if (this.cuts && this.cuts[stack] > 0) stack = this.cuts[stack];
		let left = 0;
		for (; stack && this.placedRoots[stack] !== root + 1; stack = parents[stack]) this.unplaced[left++] = stack;
		let node = stack ? this.placedNodes[stack] : root;
		while (left) {
			stack = this.unplaced[--left];
			const label = this.labelOfLine[lines[stack]];
			if (label) node = (folds && this.findFold(node, label)) || this.findChild(node, label);
			this.placedRoots[stack] = root + 1;
			this.placedNodes[stack] = node;
		}
		return node;
	}

	/** One group at a time, since a stack remembers only its last place. @param {Series} series */
	placeSeries(series) {
		/** @type {number[][]} */
		const members = [];
		series.threads.forEach((thread, at) => (members[this.store.threads[thread].groups[this.shape.grouping]] ??= []).push(at));
		const nodes = new Uint32Array(series.stacks.length);
		members.forEach((samples, group) => {
			const root = group && this.findChild(0, group);
			for (const at of samples) nodes[at] = this.placeStack(root, series.stacks[at]);
		});
		return nodes;
	}

	inPreorder() {
		const [room, places, labels, parents, ends] = Array.from({ length: 5 }, () => new Uint32Array(this.count));
		for (let i = this.count - 1; i; i--) room[this.parents[i]] += room[i] + 1;
		ends[0] = this.count;
		room[0] = 1;
		for (let i = 1; i < this.count; i++) {
			const parent = this.parents[i];
			const place = places[i] = room[parent];
			ends[place] = room[parent] += room[i] + 1;
			labels[place] = this.labels[i];
			parents[place] = places[parent];
			room[i] = place + 1;
		}
		return { places, labels, parents, ends };
	}
}

/** @param {Store} store @param {Shape} shape @returns {Tree} */
export function buildTree(store, shape) {
	const builder = new TreeBuilder(store, shape);
	const drafts = store.series.map((series) => builder.placeSeries(series));
	const { places, labels, parents, ends } = builder.inPreorder();
	const firstLeaves = new Uint32Array(builder.count + 1);
	for (const nodes of drafts) nodes.forEach((node) => { firstLeaves[places[node] + 1] = 1; });
	for (let i = 1; i < firstLeaves.length; i++) firstLeaves[i] += firstLeaves[i - 1];
	const leaves = drafts.map((nodes) => nodes.map((node) => firstLeaves[places[node]]));
	return { store, labels, parents, ends, firstLeaves, leaves };
}

/** @returns {Compared} */
export function noAmounts() {
	return [0, 0, 0, 0];
}

export class TreeSums {
	/** @param {Tree} tree @param {SampleSelection[]} selections the chosen one, and any baseline */
	constructor(tree, selections) {
		const sums = new Float64Array(4 * (tree.firstLeaves[tree.labels.length] + 1));
		selections.forEach((selection, side) => {
			const leaves = tree.leaves[selection.series ? tree.store.series.indexOf(selection.series) : 0];
			eachSelected(selection, (series, at) => {
				const slot = 4 * (leaves[at] + 1) + 2 * side;
				sums[slot] += sampleCount(series, at);
				sums[slot + 1] += series.weights[at];
			});
		});
		for (let i = 4; i < sums.length; i++) sums[i] += sums[i - 4];
		this.tree = tree;
		this.sums = sums;
	}

	/** Adds what ends at the nodes from `node` up to `end`. @param {Compared} amounts @param {number} node @param {number} end */
	add(amounts, node, end) {
		const first = 4 * this.tree.firstLeaves[node];
		const last = 4 * this.tree.firstLeaves[end];
		for (let i = 0; first < last && i < 4; i++) amounts[i] += this.sums[last + i] - this.sums[first + i];
		return amounts;
	}

	/** @param {number} node @param {number} end */
	isEmpty(node, end) {
		const first = 4 * this.tree.firstLeaves[node];
		const last = 4 * this.tree.firstLeaves[end];
		for (let i = 0; first < last && i < 4; i++) if (this.sums[last + i] !== this.sums[first + i]) return false;
		return true;
	}

	whole() {
		return this.add(noAmounts(), 0, this.tree.ends[0]);
	}
}
