// The graph as it is zoomed and searched now, as a still SVG in light colours.
import { make } from "./dom.js";
import { FRAME_HEIGHT, FRAME_INSET, fitName, lookOf } from "./flame_layout.js";
import { describeFrame, legendOf } from "./flame_view.js";

const SVG_WIDTH = 1200;
const SVG_MARGIN = 12;
const SVG_HEADER = 56;
const SVG_FOOTER = 34;
const SVG_CHARACTER = 6.65;

/** @param {string} tag @param {Record<string, string | number>} attributes @param {...(Node | string)} children */
function svgElement(tag, attributes, ...children) {
	const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
	for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(typeof value === "number" ? Number(value.toFixed(2)) : value));
	element.append(...children);
	return element;
}

/** @param {import("./flame_layout.js").Layout} layout @param {number} y */
function svgLegend(layout, y) {
	let next = SVG_MARGIN;
	return legendOf(layout, false).flatMap(([fill, meaning]) => {
		const x = next;
		next += 32 + meaning.length * SVG_CHARACTER;
		return [svgElement("rect", { x, y, width: 10, height: 10, rx: 2, fill }), svgElement("text", { x: x + 15, y: y + 9, fill: "#6b655e" }, meaning)];
	});
}

/** @param {import("./flame_view.js").FlameView} view @param {string} title @param {string} subtitle */
export function saveSvg(view, title, subtitle) {
	const { layout } = view;
	if (!layout) return;
	const height = SVG_HEADER + layout.rows.length * FRAME_HEIGHT + SVG_FOOTER;
	const room = SVG_WIDTH - 2 * SVG_MARGIN;
	const svg = svgElement("svg", { width: SVG_WIDTH, height, viewBox: `0 0 ${SVG_WIDTH} ${height}`, "font-family": "monospace", "font-size": 11, fill: "#23201d" },
		svgElement("rect", { width: SVG_WIDTH, height, fill: "#fdfcfa" }),
		svgElement("text", { x: SVG_MARGIN, y: 24, "font-family": "sans-serif", "font-size": 17, "font-weight": 600 }, title),
		svgElement("text", { x: SVG_MARGIN, y: 43, "font-family": "sans-serif", "font-size": 12, fill: "#6b655e" }, subtitle),
		...svgLegend(layout, height - 22));
	for (const box of layout.rows.flat()) {
		const [x, width] = [SVG_MARGIN + box.left * room, box.width * room];
		const y = SVG_HEADER + (view.isIcicle() ? box.row : layout.rows.length - 1 - box.row) * FRAME_HEIGHT;
		const { colour, alpha } = lookOf(box, layout, false);
		const label = fitName(box.named.name, (width - FRAME_INSET - 2) / SVG_CHARACTER);
		svg.append(svgElement("g", {},
			svgElement("title", {}, [box.named.name, ...describeFrame(box, layout, view.event)].filter(Boolean).join("\n")),
			svgElement("rect", { x, y, width: width > 2 ? width - 1 : width, height: FRAME_HEIGHT - 1, rx: 2, fill: colour, opacity: alpha }),
			label && svgElement("text", { x: x + FRAME_INSET, y: y + 12.5 }, label)));
	}
	const href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }));
	make("a", { href, download: "flame.svg" }).click();
	setTimeout(() => URL.revokeObjectURL(href), 60000);
}
