// The table of functions, and the panel of one function's callers, callees and lines.
import { KINDS, changeOf, darkScheme, kindColour } from "./colours.js";
import { byId, make, refill } from "./dom.js";
import { amountText, changeText, counted, percentText } from "./format.js";
import { keyOf } from "./tree.js";

/**
 * @typedef {import("./source.js").Amount} Amount
 * @typedef {import("./source.js").Answers} Answers
 * @typedef {import("./source.js").Measured} Measured
 * @typedef {import("./source.js").Totals} Totals
 */

const TABLE_PAGE = 200;

export class Tables {
	/** @param {import("./state.js").ViewState} state */
	constructor(state) {
		this.state = state;
		this.limit = TABLE_PAGE;
		/** @type {import("./source.js").SampledEvent | undefined} */
		this.event = undefined;
		byId("table").addEventListener("keydown", (event) => {
			const row = document.activeElement?.closest("tbody tr");
			const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
			if (!next) return;
			event.preventDefault();
			next.querySelector("button")?.focus();
		});
	}

	/** @param {boolean} isComparison */
	order(isComparison) {
		const sort = this.state.values.sort || "self-change";
		return isComparison ? sort : sort.replace("-change", "");
	}

	/** A share with a bar behind it, and its change in a comparison. @param {Measured} row @param {"self" | "total"} measure @param {Totals} totals */
	shareCells(row, measure, totals) {
		const text = percentText(row[measure][1], totals.total[1]);
		const cell = make("td", { className: row[measure][1] ? "share" : "share none", title: amountText(row[measure], this.event) }, text);
		cell.style.setProperty("--share", text);
		const before = row[`baseline_${measure}`];
		if (!before) return [cell];
		const { points, strength } = changeOf(row[measure], before, totals);
		return [cell, make("td", {
			className: `change ${strength > 0 ? "more" : strength < 0 ? "less" : "none"}`,
			title: `${percentText(before[1], totals.baseline_total?.[1] ?? 0)} in the baseline${strength ? "" : "; within the noise"}`,
		}, changeText(points))];
	}

	/** @param {import("./source.js").Named} named @param {...HTMLElement} cells before its name */
	functionRow(named, ...cells) {
		const key = keyOf(named);
		const swatch = make("i", { title: KINDS[named.kind].label });
		swatch.style.background = kindColour({ name: "", kind: named.kind }, darkScheme.matches);
		return make("tr", { className: key === this.state.values.function ? "function chosen" : "function", onclick: () => this.state.go({ function: key }) },
			...cells, make("td", { className: "name" }, make("button", { name: key, title: named.name }, swatch, named.name)));
	}

	/** @param {Answers["functions"]} answer */
	showFunctions(answer) {
		const isComparison = Boolean(answer.baseline_total);
		const sortable = [["self", "Self"], ["self-change", "Change"], ["total", "Total"], ["total-change", "Change"]]
			.filter(([sort]) => isComparison || !sort.endsWith("change"))
			.map(([sort, label]) => make("th", { className: "share", ariaSort: sort === this.order(isComparison) ? "descending" : null },
				make("button", { name: `sort ${sort}`, onclick: () => this.state.go({ sort }) }, label)));
		const rows = answer.functions.map((each) => {
			const row = this.functionRow(each, ...this.shareCells(each, "self", answer), ...this.shareCells(each, "total", answer));
			row.append(make("td", { className: "library" }, each.library));
			return row;
		});
		const left = answer.count - rows.length;
		const showMore = () => {
			this.limit += 5 * TABLE_PAGE;
			this.state.onChange();
		};
		refill(byId("table"),
			make("table", {}, make("thead", {}, make("tr", {}, ...sortable, make("th", {}, "Function"), make("th", { className: "library" }, "Library"))),
				make("tbody", {}, ...rows)),
			left > 0 && make("button", { className: "plain more-rows", name: "more", onclick: showMore }, `Show more of the other ${counted(left, "function")}`),
			!rows.length && answer.total[0] > 0 && make("p", { className: "note" }, "No function matches."));
	}

	/** @param {Answers["function"]} answer */
	showDetails(answer) {
		const chosen = answer.function;
		/** @param {string} heading @param {string[]} measures @param {HTMLElement[]} rows @param {string} otherwise */
		const section = (heading, measures, rows, otherwise) => {
			const heads = measures.flatMap((label) => (answer.baseline_total ? [label, "Change"] : [label]));
			return make("section", { className: heading.toLowerCase() }, make("h3", {}, heading), rows.length ?
				make("div", { className: "rows" }, make("table", {},
					make("thead", {}, make("tr", {}, ...heads.map((label) => make("th", { className: "share" }, label)), make("th", {}))),
					make("tbody", {}, ...rows))) :
				make("p", { className: "note" }, otherwise));
		};
		/** @param {Answers["function"]["callers"]} rows */
		const related = (rows) => rows.map((each) => this.functionRow(each, ...this.shareCells(each, "total", answer)));
		const lines = answer.lines.map((each) => make("tr", {}, ...this.shareCells(each, "self", answer), ...this.shareCells(each, "total", answer),
			make("td", { className: "name", title: `${each.file}:${each.line}` }, `${each.file.split("/").at(-1)}:${each.line}`)));
		/** @param {string} label @param {Amount} amount */
		const figure = (label, amount) => make("div", {}, make("b", {}, percentText(amount[1], answer.total[1])), ` ${label}`,
			make("small", {}, amountText(amount, this.event)));
		const name = chosen?.name ?? this.state.values.function;
		const isAnother = byId("details-name").textContent !== name;
		byId("details-name").textContent = name;
		refill(byId("details-body"), ...chosen ? [
			make("p", { className: "note" }, [chosen.library, KINDS[chosen.kind].label].filter(Boolean).join(" \u00b7 ")),
			make("div", { className: "figures" }, figure("self", chosen.self), figure("total", chosen.total)),
			section("Callers", ["Total"], related(answer.callers), "None: it is the outermost frame."),
			section("Callees", ["Total"], related(answer.callees), "None were sampled."),
			section("Lines", ["Self", "Total"], lines, "The recording has no source lines for it. Build it with -g."),
		] : [make("p", { className: "note" }, "It is in none of the selected samples.")]);
		// In a narrow window the panel is below the table.
		if (isAnother) byId("details-name").scrollIntoView({ block: "nearest" });
	}
}
