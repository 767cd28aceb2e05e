// Zoom, search and tooltips for the SVG of `sear flame`. src/view/flame_data.c writes its data.
(() => {
	"use strict";

	// src/view/flame_svg.c has the same figures.
	const MARGIN = 12, ROW = 18, HEADER = 64, FOOTER = 34, CHARACTER = 6.65, INSET = 4;
	const MIN_WIDTH = 0.5, MIN_ROWS = 6;
	const SVG = "http://www.w3.org/2000/svg", HTML = "http://www.w3.org/1999/xhtml";

	/** @typedef {{ name: string, look: string, weight: number, matches: boolean }} Label */
	/**
	 * @typedef {object} Frame
	 * @property {Label} label
	 * @property {Frame | undefined} parent
	 * @property {number} index
	 * @property {number} end The index after its last descendant.
	 * @property {number} depth
	 * @property {number} left In weight, like the next two.
	 * @property {number} nextLeft
	 * @property {number} weight
	 * @property {number} samples
	 * @property {number} before Its weight in the earlier recording of a diff.
	 * @property {number} level Of its change.
	 */

	/** @param {string} id */
	const byId = (id) => /** @type {Element} */ (document.getElementById(id));
	/** @param {string} id */
	const textOf = (id) => byId(id).textContent ?? "";

	/**
	 * @param {Element} parent
	 * @param {string} namespace
	 * @param {string} tag
	 * @param {Record<string, string | number>} attributes
	 */
	function add(parent, namespace, tag, attributes = {}) {
		const element = document.createElementNS(namespace, tag);
		for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
		return parent.appendChild(element);
	}

	/**
	 * @type {{ step: number, withSamples: boolean, isDiff: boolean, countsTime: boolean,
	 *   hasDropped: boolean, isInverted: boolean, width: number }}
	 */
	const settings = JSON.parse(textOf("settings"));

	/** @type {Label[]} */
	const labels = textOf("labels").split("\n").map((line) => {
		const [look, weight] = line.split(" ", 2);
		const name = line.slice(look.length + weight.length + 2);
		return { name, look, weight: Number(weight), matches: false };
	});

	function readFrames() {
		/** @type {Frame[]} */
		const all = [];
		/** @type {Frame[]} */
		const path = [];
		for (const record of textOf("nodes").split(/\s/)) {
			const [up, label, steps, ...rest] = record.split(",").map(Number);
			for (const closed of path.splice(path.length - up)) closed.end = all.length;
			const parent = path.at(-1);
			const left = parent?.nextLeft ?? 0, weight = steps * settings.step;
			const samples = settings.withSamples ? rest.shift() ?? 0 : steps;
			if (parent) parent.nextLeft += weight;
			const frame = {
				label: labels[label], parent, index: all.length, end: 0, depth: path.length,
				left, nextLeft: left, weight, samples, before: rest[0], level: rest[1],
			};
			all.push(frame);
			path.push(frame);
		}
		for (const open of path) open.end = all.length;
		return all;
	}

	const frames = readFrames(), root = frames[0];
	const allRows = frames.reduce((most, frame) => Math.max(most, frame.depth + 1), MIN_ROWS);
	const svg = document.documentElement, drawn = byId("frames");
	const controlsBox = add(byId("header"), SVG, "foreignObject", { y: 8, height: 32 });
	const controls = add(controlsBox, HTML, "div", { id: "controls" });
	const matched = add(controls, HTML, "span", { id: "matched", role: "status" });
	const reset = /** @type {HTMLElement} */ (add(controls, HTML, "button", { id: "reset" }));
	const search = /** @type {HTMLInputElement} */ (add(controls, HTML, "input", {
		id: "search", type: "search", placeholder: "Search  /", "aria-label": "Search",
	}));
	const overlay = add(svg, SVG, "foreignObject", { width: "100%", height: "100%" });
	const tooltip = /** @type {HTMLElement} */ (add(overlay, HTML, "div", { id: "tooltip" }));
	/** @type {WeakMap<Element, Frame>} */
	const frameOf = new WeakMap();
	let focus = root, height = 0;

	/** @type {(part: number, whole: number) => string} */
	const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
	/** @param {number} number */
	const grouped = (number) => number.toLocaleString("en-US");

	/** @param {number} weight */
	function weightText(weight) {
		if (!settings.countsTime) return `${grouped(weight)} ${textOf("event") || "samples"}`;
		return weight >= 1e9 ? `${(weight / 1e9).toFixed(2)} s` : `${(weight / 1e6).toFixed(2)} ms`;
	}

	/** @param {Frame} frame */
	function describe(frame) {
		const parts = [`${grouped(frame.samples)} sample${frame.samples === 1 ? "" : "s"}`];
		if (textOf("event")) parts.push(weightText(frame.weight));
		parts.push(`${percent(frame.weight, root.weight)} of all`);
		if (frame.depth > focus.depth && focus !== root)
			parts.push(`${percent(frame.weight, focus.weight)} of the zoom`);
		if (!settings.isDiff) return parts.join(" · ");
		const finding = frame.level > 1 ? "more" : frame.level < -1 ? "less" : "no finding";
		return `${parts.join(" · ")}\nbefore: ${weightText(frame.before)} · ` +
			`${percent(frame.before, root.before)} of all · now ${finding}`;
	}

	/** @type {(frame: Frame, x: number, y: number, width: number) => void} */
	function drawFrame(frame, x, y, width) {
		const group = add(drawn, SVG, "g");
		group.classList.toggle("above", frame.depth < focus.depth);
		group.classList.toggle("match", frame.label.matches);
		frameOf.set(group, frame);
		const change = `${frame.level < 0 ? "l" : "m"}${Math.abs(frame.level)}`;
		add(group, SVG, "rect", {
			class: settings.isDiff ? change : frame.label.look,
			x, y, width: width > 3 ? width - 1 : width, height: ROW - 1,
		});
		const room = Math.floor((width - INSET - 2) / CHARACTER), whole = frame.label.name;
		const name = whole.length > room ? whole.replace(/^[a-z\d_./]*[./](?=[A-Z])/, "") : whole;
		if (room >= 3)
			add(group, SVG, "text", { x: x + INSET, y: y + ROW - 5 }).textContent =
				name.length > room ? `${name.slice(0, room - 1)}…` : name;
	}

	function draw() {
		const width = settings.width || Math.max(320, svg.clientWidth);
		const span = width - 2 * MARGIN, scale = span / (focus.weight || 1);
		const shown = [];
		for (let above = focus.parent; above; above = above.parent) shown.push(above);
		let rows = 0;
		for (let i = focus.index; i < focus.end;) {
			const frame = frames[i], isShown = frame === focus || frame.weight * scale >= MIN_WIDTH;
			if (isShown) shown.push(frame);
			if (isShown) rows = Math.max(rows, frame.depth + 1);
			i = isShown ? i + 1 : frame.end;
		}
		height = HEADER + rows * ROW + FOOTER;
		// The root stays in its place through every zoom, as far as the window allows.
		height = Math.max(height, Math.min(window.innerHeight, HEADER + allRows * ROW + FOOTER));
		svg.setAttribute("height", `${height}`);
		controlsBox.setAttribute("width", `${width - MARGIN}`);
		drawn.replaceChildren();
		for (const frame of shown) {
			const y = settings.isInverted
				? HEADER + frame.depth * ROW : height - FOOTER - (frame.depth + 1) * ROW;
			if (frame.depth < focus.depth) drawFrame(frame, MARGIN, y, span);
			else drawFrame(frame, MARGIN + (frame.left - focus.left) * scale, y, frame.weight * scale);
		}
		reset.hidden = focus === root;
		tooltip.hidden = true;
		pinBars();
	}

	function pinBars() {
		const footer = Math.min(height, window.scrollY + window.innerHeight) - FOOTER;
		byId("header").setAttribute("transform", `translate(0 ${window.scrollY})`);
		byId("footer").setAttribute("transform", `translate(0 ${footer})`);
	}

	/** Draws again without moving the root's row on the screen. */
	function redraw() {
		const fromBottom = height - window.scrollY;
		draw();
		if (!settings.isInverted) window.scrollTo(window.scrollX, height - fromBottom);
	}

	/** @param {Frame} frame */
	function zoom(frame) {
		focus = frame;
		draw();
		// Keep the frame in sight, with a few of its callers.
		const offset = Math.max(0, frame.depth - Math.floor(window.innerHeight / ROW / 4)) * ROW;
		window.scrollTo(window.scrollX, settings.isInverted ? offset : height - window.innerHeight - offset);
	}

	/**
	 * Text that some name holds is taken as it is; anything else as a regular expression.
	 * Without capitals it matches either case.
	 * @param {string} query
	 * @returns {(name: string) => boolean}
	 */
	function matcher(query) {
		const anyCase = query === query.toLowerCase();
		/** @param {string} name */
		const holds = (name) => (anyCase ? name.toLowerCase() : name).includes(query);
		if (labels.some((label) => holds(label.name))) return holds;
		try {
			const pattern = new RegExp(query, anyCase ? "i" : "");
			return (name) => pattern.test(name);
		} catch {
			return holds;
		}
	}

	function runSearch() {
		const query = search.value, test = matcher(query);
		for (const label of labels) label.matches = query !== "" && label !== root.label && test(label.name);
		let weight = 0;
		for (let i = 0; i < frames.length;) {
			const frame = frames[i];
			if (frame.label.matches) weight += frame.weight;
			i = frame.label.matches ? frame.end : i + 1;
		}
		// A label's own total also covers the frames that were too narrow to keep.
		const found = labels.filter((label) => label.matches);
		for (const label of found) weight = Math.max(weight, label.weight);
		const bound = settings.hasDropped && found.length > 1 ? "at least " : "";
		const result = found.length ? `Matched ${bound}${percent(weight, root.weight)}` : "No match";
		matched.textContent = query ? result : "";
		drawn.classList.toggle("searching", query !== "");
		for (const group of drawn.children)
			group.classList.toggle("match", frameOf.get(group)?.label.matches);
	}

	/** @param {Event} event */
	function frameUnder(event) {
		const group = /** @type {Element} */ (event.target).parentElement;
		return group ? frameOf.get(group) : undefined;
	}

	svg.addEventListener("mousemove", (event) => {
		const frame = frameUnder(event);
		tooltip.hidden = !frame;
		if (!frame) return;
		tooltip.replaceChildren();
		add(tooltip, HTML, "b").textContent = frame.label.name;
		tooltip.append(describe(frame));
		tooltip.style.left = "0";
		const right = window.scrollX + Math.min(window.innerWidth, svg.clientWidth) - MARGIN;
		const fitsBelow = event.clientY + 20 + tooltip.offsetHeight < Math.min(window.innerHeight, height);
		tooltip.style.left = `${Math.max(0, Math.min(event.pageX + 12, right - tooltip.offsetWidth))}px`;
		tooltip.style.top = `${event.pageY + (fitsBelow ? 20 : -12 - tooltip.offsetHeight)}px`;
	});
	svg.addEventListener("mouseleave", () => { tooltip.hidden = true; });
	drawn.addEventListener("click", (event) => zoom(frameUnder(event) ?? focus));
	reset.addEventListener("click", () => zoom(root));
	search.addEventListener("input", runSearch);
	window.addEventListener("scroll", pinBars);
	window.addEventListener("resize", redraw);
	window.addEventListener("keydown", (event) => {
		const wantsSearch = event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey));
		if (wantsSearch && document.activeElement !== search) {
			event.preventDefault();
			search.focus({ preventScroll: true });
			search.select();
		} else if (event.key === "Escape" && search.value) {
			search.value = "";
			runSearch();
		} else if (event.key === "Escape") {
			zoom(root);
		}
	});

	reset.textContent = "Reset zoom";
	svg.removeAttribute("viewBox");
	if (!settings.width) svg.setAttribute("width", "100%");
	// Twice, since a scroll bar may come or go with the new height.
	draw();
	zoom(root);
})();
