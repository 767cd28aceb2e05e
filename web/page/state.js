// The view, kept in the URL's fragment. docs/browser.md lists the names, which stay as they are.
import { encodeQuery } from "./source.js";

/** @typedef {import("./source.js").Query} Query */

/** The first of each is its default. @type {Record<string, string[]>} */
const STATE_CHOICES = {
	view: ["flame", "functions"],
	show: ["after", "before"],
	group: ["name", "thread", "process", "container", "none"],
	fold: ["none", "direct", "all"],
	kernel: ["show", "hide"],
	overview: ["show", "hide"],
	reverse: ["0", "1"],
	icicle: ["0", "1"],
	order: ["name", "weight"],
	sort: ["", "self", "total", "self-change", "total-change"],
};
const STATE_RANGES = ["range", "baseline", "window"];
const STATE_TEXTS = ["file", "before", "event", "threads", "zoom", "search", "function"];

/** @param {string} text @returns {[number, number] | undefined} */
export function parseRange(text) {
	const [from, to] = text.split(",").map(Number);
	return /^[\d.]+,[\d.]+$/.test(text) && from < to && to <= 1e8 ? [from, to] : undefined;
}

/** @param {number} seconds */
export function encodeTime(seconds) {
	return String(Number(seconds.toFixed(6)));
}

/** @param {number[]} range */
export function encodeRange(range) {
	return range.map(encodeTime).join(",");
}

export class ViewState {
	/** @param {Query} defaults @param {() => void} onChange */
	constructor(defaults, onChange) {
		this.defaults = defaults;
		this.onChange = onChange;
		/** Every name has a value, which is valid. @type {Record<string, string>} */
		this.values = {};
		this.urlTimer = 0;
		this.read();
		addEventListener("hashchange", () => {
			clearTimeout(this.urlTimer);
			this.read();
			onChange();
		});
	}

	/** @param {string} name */
	defaultOf(name) {
		return this.defaults[name] ?? STATE_CHOICES[name]?.[0] ?? "";
	}

	read() {
		const given = new URLSearchParams(location.hash.slice(1));
		for (const name of [...STATE_TEXTS, ...STATE_RANGES, ...Object.keys(STATE_CHOICES)]) {
			const text = given.get(name) ?? "";
			const isValid = STATE_RANGES.includes(name) ? parseRange(text) || (name === "baseline" && text === "none") :
				STATE_CHOICES[name]?.includes(text) ?? true;
			this.values[name] = isValid ? text : this.defaultOf(name);
		}
	}

	fragment() {
		return `#${encodeQuery(Object.fromEntries(Object.entries(this.values).filter(([name, value]) => value !== this.defaultOf(name))))}`;
	}

	/** A step that Back undoes. @param {Record<string, string>} changes */
	go(changes) {
		clearTimeout(this.urlTimer);
		const before = this.fragment();
		history.replaceState(null, "", before);
		Object.assign(this.values, changes);
		if (this.fragment() !== before) history.pushState(null, "", this.fragment());
		this.onChange();
	}

	/** For typing and scrolling: browsers limit how often the URL may change. @param {Record<string, string>} changes */
	adjust(changes) {
		Object.assign(this.values, changes);
		clearTimeout(this.urlTimer);
		this.urlTimer = setTimeout(() => history.replaceState(null, "", this.fragment()), 150);
		this.onChange();
	}

	/** @param {string} name of a choice between two */
	toggle(name) {
		const [first, second] = STATE_CHOICES[name];
		this.go({ [name]: this.values[name] === first ? second : first, ...name === "reverse" && { zoom: "" } });
	}

	/** @param {...string} names @returns {Query} */
	pick(...names) {
		return Object.fromEntries(names.map((name) => [name, this.values[name]]));
	}
}
