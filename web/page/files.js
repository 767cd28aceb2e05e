// The list of a served folder's recordings.
import { byId, fill, make } from "./dom.js";
import { sizeText } from "./format.js";
import { encodeQuery } from "./source.js";

/** @param {import("./source.js").Answers["files"]["files"]} files @param {import("./state.js").ViewState} state */
export function showFiles(files, state) {
	const { before } = state.values;
	const rows = [...files].sort((a, b) => b.modified - a.modified).map(({ name, size, modified }) => make("tr", {},
		make("td", { className: "name" }, make("a", { href: `#${encodeQuery({ file: name, before: name === before ? "" : before })}` }, name)),
		make("td", { className: "size" }, sizeText(size)),
		make("td", { className: "date" }, new Date(modified * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })),
		make("td", { className: "choice" }, files.length > 1 && make("button", {
			className: "plain", ariaPressed: String(name === before), onclick: () => state.go({ before: name === before ? "" : name }),
		}, "Baseline"))));
	document.title = "Recordings \u2013 sear";
	byId("title").textContent = "Recordings";
	const advice = before ? `Open a recording to compare it with ${before}.` : "Open a recording, or first mark a baseline to compare it with.";
	fill(byId("files"),
		make("p", { className: "note" }, rows.length ? advice : "This folder has no recording. sear reads .sear and perf.data files, perf script text and folded stacks."),
		rows.length > 1 && make("p", { className: "note" }, make("a", { href: `#${encodeQuery({ file: ".", before })}` }, "Open them all as one recording")),
		make("table", {}, make("tbody", {}, ...rows)));
}
