// Usage: node time_page.mjs CHROMIUM FILE
// Prints the seconds from the start of loading until the file is painted: the median of five loads.
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [executablePath, path] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const times = [];
for (let round = 0; round < 5; round++) {
	const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
	await page.goto(pathToFileURL(path).href);
	times.push(await page.evaluate(async () => {
		do await new Promise(requestAnimationFrame); while (document.body?.ariaBusy === "true");
		await new Promise(requestAnimationFrame);
		if (document.body && !window.sear?.page.flame.layout?.rows.length) throw new Error("no graph was drawn");
		return performance.now() / 1000;
	}));
	await page.close();
}
await browser.close();
console.log(times.sort((a, b) => a - b)[2]);
