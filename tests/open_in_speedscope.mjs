// Usage: node open_in_speedscope.mjs CHROMIUM FILE...
// Opens each file in speedscope, and prints the rows of its table of functions as a line of JSON.
import { chromium } from "playwright-core";

const [executablePath, ...files] = process.argv.slice(2);
const app = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url);
const browser = await chromium.launch({ executablePath });
try {
	for (const file of files) {
		const page = await browser.newPage();
		await page.goto(app.href);
		await page.setInputFiles("input[type=file]", file);
		await page.getByText("Sandwich").click();
		await page.locator("tbody tr, table > tr").first().waitFor();
		const rows = await page.$$eval("tr", (all) =>
			all.map((row) => [...row.querySelectorAll("td")].map((cell) => cell.textContent)),
		);
		console.log(JSON.stringify(rows.filter((cells) => cells.length > 0)));
		await page.close();
	}
} finally {
	await browser.close();
}
