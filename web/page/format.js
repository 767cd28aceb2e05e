// Numbers and times as people read them.
import { percentOf } from "./shares.js";

/** @typedef {import("./source.js").Amount} Amount */

const GROUPED = new Intl.NumberFormat("en");

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
	return `${GROUPED.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} part @param {number} whole */
export function percentText(part, whole, digits = 2) {
	return `${percentOf(part, whole).toFixed(digits)}%`;
}

/** @param {number} points of a percentage */
export function changeText(points) {
	return `${points <= -0.005 ? "\u2212" : "+"}${Math.abs(points).toFixed(2)}`;
}

/** @param {number} seconds */
export function durationText(seconds) {
	const whole = Math.round(seconds);
	if (whole >= 3600) return `${Math.floor(whole / 3600)} h ${Math.floor(whole % 3600 / 60)} min`.replace(" 0 min", "");
	if (whole >= 120) return `${Math.floor(whole / 60)} min ${whole % 60} s`.replace(" 0 s", "");
	const [scale, unit] = seconds >= 0.9995 || !seconds ? [1, "s"] : seconds >= 0.0009995 ? [1e3, "ms"] : [1e6, "\u00b5s"];
	return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

/** A time from the recording's start: "12.5 s", "3:07.2" or "1:02:00". @param {number} seconds */
export function momentText(seconds) {
	const rounded = Number(seconds.toFixed(4));
	if (rounded < 60) return `${rounded} s`;
	const rest = String(Number((rounded % 60).toFixed(4))).replace(/^\d(?!\d)/, "0$&");
	const minutes = Math.floor(rounded / 60);
	return minutes < 60 ? `${minutes}:${rest}` : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/** @param {number} from @param {number} to */
export function spanText(from, to) {
	return `${momentText(from)} \u2013 ${momentText(to)}`;
}

/** @param {Amount} amount @param {import("./source.js").SampledEvent} [event] */
export function amountText([samples, weight], event) {
	if (samples === weight || !event) return counted(samples, "sample");
	return `${counted(samples, "sample")} \u00b7 ${event.counts_time ? durationText(weight / 1e9) : `${GROUPED.format(weight)} ${event.name}`}`;
}

/** @param {number} bytes */
export function sizeText(bytes) {
	const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
	return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

const TICK_SECONDS = [0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];

/** Round times for an axis, at least `gap` apart. @param {number} from @param {number} to @param {number} gap */
export function axisTicks(from, to, gap) {
	const step = TICK_SECONDS.find((each) => each >= gap) ?? Math.ceil(gap / 3600) * 3600;
	const ticks = [];
	for (let i = Math.ceil(from / step); i * step < to; i++) ticks.push(i * step);
	return ticks;
}
