// Elements, canvases and the tooltip. Names from a profile only ever become text nodes.

/** @typedef {Node | string | false | undefined} Child */

/** @param {string} id */
export function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Element} parent @param {...Child} children */
export function fill(parent, ...children) {
	parent.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {...Child} children
 */
export function make(tag, properties, ...children) {
	const element = Object.assign(document.createElement(tag), properties);
	fill(element, ...children);
	return element;
}

/** Like fill(), but a button that had the focus hands it to the new one of its name. @param {Element} parent @param {...Child} children */
export function refill(parent, ...children) {
	const focused = document.activeElement;
	const name = focused instanceof HTMLButtonElement && parent.contains(focused) && focused.name;
	fill(parent, ...children);
	if (name) [...parent.querySelectorAll("button")].find((button) => button.name === name)?.focus({ preventScroll: true });
}

/** @param {string} name of a variable in page.css */
export function themeValue(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** Clears it, and lets it be drawn in CSS pixels. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
export function prepareCanvas(canvas, width, height) {
	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	context.scale(devicePixelRatio, devicePixelRatio);
	context.textBaseline = "middle";
	context.font = `11px ${themeValue("sans")}`;
	return context;
}

/** Where the pointer is within an element. @param {MouseEvent} event @param {Element} element */
export function pointIn(event, element) {
	const box = element.getBoundingClientRect();
	return { x: event.clientX - box.left, y: event.clientY - box.top };
}

/** @param {Element} element @param {{x: number, y: number}} point within it @param {string} heading @param {...(string | false | undefined)} lines */
export function showTooltip(element, point, heading, ...lines) {
	const tooltip = byId("tooltip");
	fill(tooltip, make("b", {}, heading), ...lines.map((line) => line && make("div", {}, line)));
	Object.assign(tooltip.style, { left: "0", top: "0" });
	tooltip.hidden = false;
	const box = element.getBoundingClientRect();
	const below = box.top + point.y + 18;
	tooltip.style.left = `${clamp(box.left + point.x + 12, 4, innerWidth - tooltip.offsetWidth - 4)}px`;
	tooltip.style.top = `${below + tooltip.offsetHeight < innerHeight ? below : below - tooltip.offsetHeight - 30}px`;
}

export function hideTooltip() {
	byId("tooltip").hidden = true;
}

/** `least` wins if the two cross. @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
	return Math.max(least, Math.min(most, value));
}
