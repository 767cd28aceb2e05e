// The one way from the views to the data. docs/commands/serve.md describes the routes.
import { localRoutes } from "./routes.js";
import { unpackStore } from "./unpack.js";

/**
 * @typedef {Record<string, string | undefined>} Query
 * @typedef {[samples: number, weight: number]} Amount
 * @typedef {{name: string, library: string, kind: string, matches?: boolean}} Named
 * @typedef {{total: Amount, baseline_total?: Amount, matched?: Amount}} Totals
 * @typedef {{self: Amount, total: Amount, baseline_self?: Amount, baseline_total?: Amount}} Measured
 * @typedef {Measured & {depth: number, function: number}} Frame
 * @typedef {{counts: number[], matches?: number[]}} Cells
 * @typedef {{name: string, counts_time: boolean}} SampledEvent
 * @typedef {{samples: number, has_stacks: boolean, whole_stacks: number, frames: number, named_frames: number,
 *            lost: number, throttles: number, advice: string[]}} Verdict
 * @typedef {{name: string, duration: number, events: SampledEvent[], is_text: boolean, verdict: Verdict,
 *            facts: {name: string, value: string}[]}} Recording
 * @typedef {{is_live: boolean, recordings: Recording[]}} Summary
 *
 * @typedef {object} Answers
 * @property {{is_folder: boolean, files: {name: string, size: number, modified: number}[]}} files
 * @property {Summary} summary
 * @property {Cells} heatmap
 * @property {{count: number, tracks: (Cells & {pid: number, tid: number, name: string, samples: number, states?: import("./states.js").StateCells})[]}} timeline
 * @property {Totals & {zoomed: number, is_cut: boolean, frames: Frame[], functions: Named[]}} flame
 * @property {Totals & {functions: (Named & Measured)[], count: number}} functions
 * @property {Totals & {function?: Named & Measured, callers: (Named & Measured)[], callees: (Named & Measured)[],
 *            lines: (Measured & {file: string, line: number})[]}} function
 *
 * @typedef {object} Source
 * @property {<Route extends keyof Answers>(route: Route, query: Query) => Promise<Answers[Route]>} ask
 * @property {string} title
 * @property {Query} defaults of the view
 */

/** Leaves out what is empty, and keeps lists readable. @param {Query} query */
export function encodeQuery(query) {
	const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
	return new URLSearchParams(pairs).toString().replace(/%(2C|3A|3B)/g, decodeURIComponent);
}

/** @param {string} route @param {Query} query */
async function askServer(route, query) {
	const url = `${location.pathname.replace(/\/$/, "")}/api/${route}?${encodeQuery(query)}`;
	const response = await fetch(url).catch(() => {
		throw new Error("sear serve does not answer; it may have ended");
	});
	const answer = await response.json();
	if (!response.ok) throw new Error([answer.error, answer.hint].filter(Boolean).join("\n"));
	return answer;
}

/** @returns {Promise<Source>} */
export async function openSource() {
	const samples = document.getElementById("sample-data");
	if (!samples) return { ask: askServer, title: "", defaults: {} };
	const { title, defaults, summary } = JSON.parse(document.getElementById("about-data")?.textContent ?? "");
	const answer = localRoutes(await unpackStore(samples.textContent ?? ""), summary);
	return { ask: async (route, query) => /** @type {never} */ (answer(route, query)), title, defaults };
}
