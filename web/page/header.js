// What the page says about the recording and about the present selection.
import { byId, fill, make, refill } from "./dom.js";
import { amountText, counted, durationText, percentText, spanText } from "./format.js";
import { parseRange } from "./state.js";

/** @typedef {import("./source.js").Recording} Recording */

/** Text need not tell of cut stacks or lost samples, so its silence proves nothing. @param {Recording} recording */
function verdictLine({ verdict, is_text: isText }) {
	if (!verdict.samples) return "no samples";
	/** Rounded down, so that a gap never reads as 100%. @param {number} part @param {number} whole */
	const share = (part, whole) => percentText(Math.floor(1000 * part / whole), 1000, 1).replace(".0%", "%");
	return [
		counted(verdict.samples, "sample"),
		!verdict.has_stacks && "no stacks",
		verdict.has_stacks && (!isText || verdict.whole_stacks < verdict.samples) && `${share(verdict.whole_stacks, verdict.samples)} whole stacks`,
		verdict.frames > 0 && `${share(verdict.named_frames, verdict.frames)} named frames`,
		(!isText || verdict.lost > 0) && `${verdict.lost} lost`,
		verdict.throttles > 0 && `throttled ${counted(verdict.throttles, "time")}`,
	].filter(Boolean).join(" \u00b7 ");
}

/** @param {Recording} recording */
function aboutRecording(recording) {
	const { name, verdict, facts } = recording;
	return make("section", {}, make("h3", {}, name), make("p", {}, verdictLine(recording)),
		...verdict.advice.map((advice) => make("p", { className: "advice" }, advice)),
		make("dl", {}, ...facts.flatMap((fact) => [make("dt", {}, fact.name), make("dd", {}, fact.value)])));
}

/** @param {string} title @param {Recording[]} recordings @param {Recording} shown */
export function showHeader(title, recordings, shown) {
	const heading = title || recordings.map(({ name }) => name).reverse().join(" \u2192 ");
	const notes = shown.verdict.advice.length;
	document.title = `${heading} \u2013 sear`;
	byId("title").textContent = heading;
	byId("verdict").className = notes ? "doubtful" : "";
	byId("verdict").textContent = [shown.duration > 0 && durationText(shown.duration), verdictLine(shown), notes > 0 && counted(notes, "note")]
		.filter(Boolean).join(" \u00b7 ");
	fill(byId("about-body"), ...recordings.map(aboutRecording));
}

/** @param {string} text of a range */
function rangeLabel(text) {
	const span = parseRange(text);
	return span && `${spanText(...span)} (${durationText(span[1] - span[0])})`;
}

/** The filters in force, each with a way to drop it. @param {import("./ranges.js").Ranges} ranges @param {Recording[]} recordings */
export function showFilters(ranges, recordings) {
	const { state } = ranges;
	const { range, baseline, threads, show, overview } = state.values;
	const other = baseline ? undefined : recordings[Number(show === "after")];
	/** @param {string} name @param {string} label @param {string} cleared */
	const chip = (name, label, cleared = "") => make("button", {
		className: `chip ${name}`, name, title: "Drop this", onclick: () => state.go({ [name]: cleared }),
	}, label, make("span", { ariaHidden: "true" }, "\u00d7"));
	/** @param {string} name @param {string} label @param {() => void} onclick */
	const action = (name, label, onclick) => make("button", { className: "plain", name, onclick }, label);
	const askForBaseline = () => {
		ranges.wantsBaseline = !ranges.wantsBaseline;
		state.onChange();
	};
	const baselineLabel = rangeLabel(baseline) ?? other?.name;
	refill(byId("filters"),
		range ? chip("range", rangeLabel(range) ?? "") : ranges.duration > 0 && overview === "show" && make("span", { className: "note" }, "Drag to select a time"),
		baselineLabel && chip("baseline", `compared with ${baselineLabel}`, other ? "none" : ""),
		range && !rangeLabel(baseline) && action("compare", ranges.wantsBaseline ? "Now drag over the baseline" : "Compare with\u2026", askForBaseline),
		range && rangeLabel(baseline) && action("swap", "Swap", () => state.go({ range: baseline, baseline: range })),
		other && action("swap", "Swap", () => state.go({ show: show === "after" ? "before" : "after", range: "", window: "", threads: "", event: "" })),
		baseline === "none" && recordings.length > 1 && action("recordings", "Compare the recordings", () => state.go({ baseline: "" })),
		threads && chip("threads", `${threads.includes(",") ? "threads" : "thread"} ${threads.replaceAll(",", ", ")}`));
}

/** @param {import("./source.js").Totals} totals @param {import("./source.js").SampledEvent} [event] */
export function showTotals({ total, baseline_total: before, matched }, event) {
	byId("selected").textContent = before ? `${counted(total[0], "sample")} against ${counted(before[0], "sample")}` : amountText(total, event);
	byId("matched").textContent = !matched ? "" : matched[0] ? `${percentText(matched[1], total[1])} matched` : "no match";
	byId("empty").hidden = total[0] > 0;
}
