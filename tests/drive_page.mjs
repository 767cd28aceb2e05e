// Usage: node drive_page.mjs CHROMIUM
// Reads a line of JavaScript at a time, as JSON, runs it with `page` and the helpers below in scope,
// waits until the page is at rest, and answers with a line of JSON.
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: process.argv[2] });
const page = await browser.newPage({ deviceScaleFactor: Number(process.env.PAGE_SCALE ?? 1) });
page.setDefaultTimeout(60000);
const troubles = [];
page.on("pageerror", (error) => troubles.push(error.message));
page.on("console", (message) => ["error", "warning"].includes(message.type()) && troubles.push(message.text()));
page.on("dialog", (dialog) => {
	troubles.push(`dialog ${dialog.message()}`);
	return dialog.dismiss();
});
page.on("request", (request) => {
	const isOwn = request.isNavigationRequest() || request.url().startsWith(new URL("api/", page.url()).href);
	if (!isOwn) troubles.push(`request ${request.url()}`);
});

const helpers = {
	page,
	/** The middle of the heat map's cell for this time. */
	cellAt: (time) => page.evaluate((seconds) => {
		const { heatMap } = window.sear.page;
		const corner = heatMap.cornerOf(Math.floor((seconds - heatMap.grid.start) / heatMap.grid.step));
		const box = heatMap.canvas.getBoundingClientRect();
		return [box.x + corner.x + heatMap.columnWidth() / 2, box.y + corner.y + 1.5];
	}, time),
	trackAt: (time) => page.evaluate((seconds) => {
		const { timeline } = window.sear.page;
		const box = timeline.canvas.getBoundingClientRect();
		return [box.x + timeline.xOf(seconds), box.y + 8];
	}, time),
	/** Each frame as it is laid out on the screen, with the colour that the canvas has there. */
	frames: () => page.evaluate(() => {
		const { flame } = window.sear.page;
		const box = flame.canvas.getBoundingClientRect();
		const copy = new OffscreenCanvas(flame.canvas.width, flame.canvas.height).getContext("2d", { willReadFrequently: true });
		copy.drawImage(flame.canvas, 0, 0);
		return flame.layout.rows.flat().map(({ named, left, width, row }) => {
			const [x, y] = [(left + width / 2) * box.width, flame.topOf(row) + 2];
			const colour = [...copy.getImageData(x * devicePixelRatio, y * devicePixelRatio, 1, 1).data];
			return { name: named.name, row, share: 100 * width, point: [box.x + x, box.y + y], colour };
		});
	}),
	drag: async (from, to) => {
		await page.mouse.move(...from);
		await page.mouse.down();
		await page.mouse.move(...to, { steps: 3 });
		await page.mouse.up();
	},
	download: async (selector, path) => {
		const [download] = await Promise.all([page.waitForEvent("download"), page.click(selector)]);
		await download.saveAs(path);
	},
};

const AsyncFunction = (async () => {}).constructor;
for await (const line of createInterface({ input: process.stdin })) {
	try {
		const value = await new AsyncFunction(...Object.keys(helpers), `return ${JSON.parse(line)}`)(...Object.values(helpers));
		await page.evaluate(() => new Promise((resolve) => { setTimeout(resolve); }));
		await page.waitForFunction(() => document.body?.ariaBusy !== "true");
		console.log(JSON.stringify({ value: value?.url ? null : value, troubles: troubles.splice(0) }));
	} catch (error) {
		console.log(JSON.stringify({ troubles: [...troubles.splice(0), error.message] }));
	}
}
await browser.close();
