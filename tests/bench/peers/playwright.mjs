// Playwright's side: one shared browser, a context for each session, and the snapshot that its own agents read.
import { writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const [installed, executablePath] = process.argv.slice(2);
const { chromium } = createRequire(`${installed}/`)('playwright-core');
const browser = await chromium.launch({ executablePath, chromiumSandbox: true });

async function session(order, result) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  const page = await context.newPage();
  page.setDefaultTimeout(300_000);
  await page.goto(order.url);
  const screens = [await page.ariaSnapshot({ mode: 'ai' })];
  for (const label of order.labels) {
    if (order.pause_s) await sleep(order.pause_s * 1000);
    const [, ref] = new RegExp(`button "${label}".*?\\[ref=(\\w+)`).exec(screens.at(-1));
    await page.locator(`aria-ref=${ref}`).click();
    screens.push(await page.ariaSnapshot({ mode: 'ai' }));
  }
  await context.close();
  await writeFile(result, JSON.stringify({ steps: screens, last: screens.at(-1) }));
}

for await (const line of createInterface({ input: process.stdin })) {
  const order = JSON.parse(line);
  const lane = async () => {
    while (order.results.length) await session(order, order.results.pop());
  };
  await Promise.all(Array.from({ length: order.at_once }, lane));
  console.log('done');
}
await browser.close();
