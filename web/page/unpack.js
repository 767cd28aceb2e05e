// The samples that a saved page carries. src/view/web/pack.c writes them; browse/store.h explains them.

/**
 * @typedef {object} Series
 * @property {number} recording
 * @property {string} event
 * @property {Float64Array} times in microseconds
 * @property {Float64Array} weights
 * @property {Uint32Array} threads
 * @property {Uint32Array} areSums
 * @property {Uint32Array} stacks
 *
 * @typedef {object} Store
 * @property {import("./source.js").Named[]} functions
 * @property {{functions: Uint32Array, files: string[], numbers: Uint32Array}} lines
 * @property {{parents: Uint32Array, lines: Uint32Array}} stacks
 * @property {{pid: number, tid: number, groups: Uint32Array}[]} threads
 * @property {Series[]} series
 * @property {import("./states.js").StateChanges} changes
 */

/** In the order of enum flame_kind. */
const STORED_KINDS = ["group", "truncated", "kernel", "jit", "interpreted", "native", "inlined-jit", "inlined", "unnamed",
	"blocked", "runnable"];
/** In the order of enum grouping. */
export const GROUPINGS = ["name", "thread", "process", "container", "none"];

class NumberReader {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
	}

	next() {
		let byte = this.bytes[this.at++];
		let value = byte & 127;
		for (let scale = 128; byte > 127; scale *= 128) {
			byte = this.bytes[this.at++];
			value += (byte & 127) * scale;
		}
		return value;
	}

	signed() {
		const value = this.next();
		return value % 2 ? -(value + 1) / 2 : value / 2;
	}

	/** @param {number} count */
	ids(count) {
		const column = new Uint32Array(count);
		for (let i = 0; i < count; i++) column[i] = this.next();
		return column;
	}

	/** @param {number} count */
	amounts(count) {
		const column = new Float64Array(count);
		for (let i = 0; i < count; i++) column[i] = this.next();
		return column;
	}

	texts() {
		const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
		return Array.from(this.ids(this.next()), (size) => decoder.decode(this.bytes.subarray(this.at, this.at += size)));
	}
}

/** @param {NumberReader} reader @param {string[]} texts */
function readFunctions(reader, texts) {
	let previous = 0;
	const names = Array.from({ length: reader.next() }, () => texts[previous += reader.signed()]);
	const libraries = reader.ids(names.length);
	const kinds = reader.ids(names.length);
	return names.map((name, i) => ({ name, library: texts[libraries[i]], kind: STORED_KINDS[kinds[i]] }));
}

/** @param {NumberReader} reader @param {string[]} texts */
function readLines(reader, texts) {
	const count = reader.next();
	return { functions: reader.ids(count), files: Array.from(reader.ids(count), (id) => texts[id]), numbers: reader.ids(count) };
}

/** @param {NumberReader} reader @param {number} lineCount */
function readStacks(reader, lineCount) {
	const count = reader.next();
	const parents = new Uint32Array(count);
	const lines = new Uint32Array(count);
	for (let i = 1; i < count; i++) parents[i] = i - 1 - reader.next();
	/** @type {number[][]} */
	const followers = Array.from({ length: lineCount }, () => []);
	for (let i = 1; i < count; i++) {
		const known = followers[lines[parents[i]]];
		const choice = reader.next() || known.push(reader.next());
		lines[i] = known[choice - 1];
	}
	return { parents, lines };
}

/** @param {NumberReader} reader @param {string[]} texts @returns {Series} */
function readSeries(reader, texts) {
	const [recording, event, count] = reader.ids(3);
	const times = reader.amounts(count);
	const series = {
		recording, event: texts[event], times,
		weights: reader.amounts(count), threads: reader.ids(count), areSums: reader.ids(count), stacks: reader.ids(count),
	};
	for (let i = 1; i < count; i++) times[i] += times[i - 1];
	for (let i = 0, newest = 0; i < count; i++) {
		const code = series.stacks[i];
		series.stacks[i] = code % 2 ? newest += (code + 1) / 2 : code / 2;
	}
	return series;
}

/** @param {NumberReader} reader @returns {import("./states.js").StateChanges} */
function readChanges(reader) {
	const times = reader.amounts(reader.next());
	for (let i = 1; i < times.length; i++) times[i] += times[i - 1];
	return { times, tids: reader.ids(times.length), states: reader.ids(times.length), end: reader.next() };
}

/** @param {string} base64 @returns {Promise<Store>} */
export async function unpackStore(base64) {
	const binary = atob(base64);
	const packed = new Uint8Array(binary.length);
	for (let i = 0; i < packed.length; i++) packed[i] = binary.charCodeAt(i);
	const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
	const reader = new NumberReader(new Uint8Array(await new Response(stream).arrayBuffer()));
	const texts = reader.texts();
	const functions = readFunctions(reader, texts);
	const lines = readLines(reader, texts);
	const threads = Array.from({ length: reader.next() },
		() => ({ pid: reader.signed(), tid: reader.signed(), groups: reader.ids(GROUPINGS.length) }));
	const stacks = readStacks(reader, lines.numbers.length);
	const series = Array.from({ length: reader.next() }, () => readSeries(reader, texts));
	return { functions, lines, threads, stacks, series, changes: readChanges(reader) };
}
