// The toolbar and the keys that work everywhere. A control's name is that of the state that it sets.
import { byId, fill, hideTooltip, make } from "./dom.js";

/** What Esc drops, one at a time. */
const ESCAPE_ORDER = ["search", "function", "zoom", "baseline", "range", "threads", "window"];

/** @param {string} selector */
function controlsLike(selector) {
	return /** @type {NodeListOf<HTMLInputElement>} */ (byId("toolbar").querySelectorAll(selector));
}

/** @param {string} id */
function openDialog(id) {
	hideTooltip();
	/** @type {HTMLDialogElement} */ (byId(id)).showModal();
}

/** @param {import("./ranges.js").Ranges} ranges */
function dropOne(ranges) {
	const { state } = ranges;
	const name = ESCAPE_ORDER.find((each) => state.values[each] && (each !== "baseline" || state.values.baseline !== "none"));
	const wasChoosing = ranges.wantsBaseline;
	ranges.wantsBaseline = false;
	state.go(name && !wasChoosing ? { [name]: "" } : {});
}

/** @param {import("./ranges.js").Ranges} ranges */
function listenToKeys(ranges) {
	const { state } = ranges;
	const search = /** @type {HTMLInputElement} */ (byId("search"));
	/** @type {Record<string, (() => void) | undefined>} */
	const actions = {
		"/": () => { search.focus(); search.select(); },
		"?": () => openDialog("help"),
		"Escape": () => dropOne(ranges),
		"1": () => state.go({ view: "flame" }),
		"2": () => state.go({ view: "functions" }),
		"r": () => state.toggle("reverse"),
		"i": () => state.toggle("icicle"),
		"k": () => state.toggle("kernel"),
		"h": () => state.toggle("order"),
		"t": () => state.toggle("overview"),
		"+": () => ranges.zoom(0.5),
		"=": () => ranges.zoom(0.5),
		"-": () => ranges.zoom(2),
		"[": () => ranges.pan(-0.25),
		"]": () => ranges.pan(0.25),
	};
	addEventListener("keydown", (event) => {
		if (byId("recording").hidden || document.querySelector("dialog[open]")) return;
		const isFind = (event.ctrlKey || event.metaKey) && event.key === "f";
		const isTyping = event.target === search || event.target instanceof HTMLSelectElement;
		if (event.target === search && (event.key === "Escape" || event.key === "Enter")) byId("flame").focus();
		if (!isFind && (event.ctrlKey || event.metaKey || event.altKey || (isTyping && event.key !== "Escape"))) return;
		const action = actions[isFind ? "/" : event.key];
		if (action) event.preventDefault();
		action?.();
	});
}

/** @param {import("./ranges.js").Ranges} ranges */
export function connectControls(ranges) {
	const { state } = ranges;
	for (const tab of controlsLike("button[name=view]")) tab.onclick = () => state.go({ view: tab.value });
	for (const toggle of controlsLike("button.toggle")) toggle.onclick = () => state.toggle(toggle.name);
	for (const select of controlsLike("select")) select.onchange = () => state.go({ [select.name]: select.value, zoom: "" });
	for (const input of controlsLike("#search")) input.oninput = () => state.adjust({ search: input.value });
	byId("fold-overview").onclick = () => state.toggle("overview");
	byId("zoom-in").onclick = () => ranges.zoom(0.5);
	byId("zoom-out").onclick = () => ranges.zoom(2);
	byId("pan-left").onclick = () => ranges.pan(-0.5);
	byId("pan-right").onclick = () => ranges.pan(0.5);
	byId("verdict").onclick = () => openDialog("about");
	byId("open-help").onclick = () => openDialog("help");
	byId("close-details").onclick = () => state.go({ function: "" });
	byId("clear").onclick = () => state.go({ range: "", threads: "" });
	for (const dialog of document.querySelectorAll("dialog")) dialog.onclick = (event) => { if (event.target === dialog) dialog.close(); };
	listenToKeys(ranges);
}

/** @param {Record<string, string>} values @param {import("./source.js").SampledEvent[]} events */
export function showControls(values, events) {
	const choice = byId("event");
	if (choice.childElementCount !== events.length || events.some(({ name }, i) => choice.children[i].textContent !== name)) {
		fill(choice, ...events.map(({ name }) => make("option", { value: name }, name)));
	}
	choice.hidden = events.length < 2;
	for (const button of controlsLike("button[name]")) button.ariaPressed = String(values[button.name] === button.value);
	for (const field of controlsLike("select, input")) {
		const value = values[field.name] || (field.name === "event" && events[0]?.name) || "";
		if (field.value !== value) field.value = value;
	}
	for (const id of ["zoom-out", "pan-left", "pan-right"]) byId(id).toggleAttribute("disabled", !values.window);
	byId("clear").hidden = !values.range && !values.threads;
	byId("details").hidden = !values.function;
	byId("fold-overview").textContent = values.overview === "hide" ? "Show heat map" : "Hide";
	Object.assign(document.body.dataset, { view: values.view, overview: values.overview });
}
