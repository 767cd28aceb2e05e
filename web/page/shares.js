// Tables of a selection: see src/analysis/browse/shares.h.
import { noAmounts } from "./tree.js";

/**
 * @typedef {import("./tree.js").Compared} Compared
 * @typedef {"functions" | "itself" | "callers" | "callees" | "lines"} Rows
 * @typedef {{id: number, countedUntil: number, rank: number, self: Compared, total: Compared}} Share
 */

/** 0 if the node belongs in no row. @param {import("./tree.js").Tree} tree @param {number} node @param {Rows} rows @param {number} chosen */
function rowOf({ store, labels, parents }, node, rows, chosen) {
	const own = store.lines.functions[labels[node]];
	if (rows === "functions") return own;
	const caller = store.lines.functions[labels[parents[node]]];
	if (!chosen || chosen !== (rows === "callees" ? caller : own)) return 0;
	if (rows === "lines") return store.lines.numbers[labels[node]] ? labels[node] : 0;
	return rows === "callers" ? caller : own;
}

/** @param {number} part @param {number} whole */
export function percentOf(part, whole) {
	return whole ? 100 * part / whole : 0;
}

/** Largest first. @param {import("./tree.js").TreeSums} sums @param {Rows} rows @param {number} chosen @param {string} order */
export function findShares(sums, rows, chosen, order) {
	const { tree } = sums;
	/** @type {Share[]} */
	const shares = [];
	const shareOf = new Uint32Array(rows === "lines" ? tree.store.lines.numbers.length : tree.store.functions.length);
	for (let node = 1; node < tree.labels.length; node++) {
		const id = rowOf(tree, node, rows, chosen);
		if (!id) continue;
		const end = tree.ends[node];
		if (sums.isEmpty(node, end)) {
			node = end - 1;
			continue;
		}
		shareOf[id] ||= shares.push({ id, countedUntil: 0, rank: 0, self: noAmounts(), total: noAmounts() });
		const share = shares[shareOf[id] - 1];
		sums.add(share.self, node, node + 1);
		if (node >= share.countedUntil) {
			sums.add(share.total, node, end);
			share.countedUntil = end;
		}
	}
	const whole = sums.whole();
	for (const share of shares) {
		const part = order.startsWith("self") ? share.self : share.total;
		share.rank = order.endsWith("change") ? Math.abs(percentOf(part[1], whole[1]) - percentOf(part[3], whole[3])) : part[1];
	}
	return shares.sort((a, b) => b.rank - a.rank || b.total[1] - a.total[1] || a.id - b.id);
}
