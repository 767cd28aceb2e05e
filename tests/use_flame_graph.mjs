// Usage: node use_flame_graph.mjs CHROMIUM STEP...
// Each step is ACTION:ARGUMENT. After each, prints what the page shows as a line of JSON.
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [executablePath, ...steps] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1024, height: 600 } });
const troubles = [];
page.on("pageerror", (error) => troubles.push(error.message));
page.on("dialog", (dialog) => {
	troubles.push(`dialog ${dialog.message()}`);
	return dialog.dismiss();
});
page.on("request", (request) => {
	if (!request.isNavigationRequest()) troubles.push(`request ${request.url()}`);
});

function look() {
	const frames = [...document.querySelectorAll("#frames g")].map((group) => {
		const box = group.querySelector("rect").getBoundingClientRect();
		return {
			name: group.querySelector("text")?.textContent ?? "",
			x: box.x, y: box.y, width: box.width,
			fill: getComputedStyle(group.querySelector("rect")).fill,
		};
	});
	const shown = (id) => (document.getElementById(id).hidden ? "" : document.getElementById(id).textContent);
	return { frames, tooltip: shown("tooltip"), matched: shown("matched"), reset: shown("reset") };
}

async function centreOf(name) {
	const frame = (await page.evaluate(look)).frames.find((each) => each.name === name);
	return [frame.x + frame.width / 2, frame.y + 8];
}

const actions = {
	open: (path) => page.goto(pathToFileURL(path).href),
	hover: async (name) => page.mouse.move(...await centreOf(name)),
	click: async (name) => page.mouse.click(...await centreOf(name)),
	press: (key) => page.keyboard.press(key),
	button: (id) => page.click(`#${id}`),
	search: async (text) => {
		await page.keyboard.press("Control+f");
		await page.keyboard.type(text);
	},
	screenshot: (path) => page.screenshot({ path }),
};

try {
	for (const step of steps) {
		const [action] = step.split(":", 1);
		await actions[action](step.slice(action.length + 1));
		console.log(JSON.stringify({ ...await page.evaluate(look), troubles }));
	}
} finally {
	await browser.close();
}
