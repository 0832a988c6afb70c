// Headless Chromium and Firefox for the tests. BROWSERS names those to use, and CHROMIUM and FIREFOX their programs.

import assert from "node:assert/strict";
import { after, before, suite, type TestContext } from "node:test";
import puppeteer, { type Browser, type ElementHandle, type Page } from "puppeteer-core";

const { BROWSERS = "chromium firefox", CHROMIUM = "/usr/bin/chromium", FIREFOX = "/usr/bin/firefox-esr" } = process.env;
/** Only a test that is failing waits this long. */
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

export function launch(name: string): Promise<Browser> {
  if (name === "firefox") return puppeteer.launch({ browser: "firefox", executablePath: FIREFOX });
  // Chromium's sandbox does not start under root, as in a container.
  return puppeteer.launch({ executablePath: CHROMIUM, args: process.getuid?.() === 0 ? ["--no-sandbox"] : [] });
}

/** Opens a page, which must throw nothing and ask for nothing from elsewhere. It is closed when the test ends. */
export type Open = (test: TestContext, url: string, prepare?: (page: Page) => Promise<unknown>) => Promise<Page>;

export function inEachBrowser(define: (open: Open, name: string) => void, names = BROWSERS.split(" ")) {
  for (const name of names) {
    suite(name, () => {
      let browser: Browser;
      before(async () => (browser = await launch(name)));
      after(() => browser.close());
      define(async (test, url, prepare) => {
        const [page, faults, folder] = [await browser.newPage(), [] as unknown[], new URL(".", url).href];
        page.setDefaultTimeout(PATIENCE_MS);
        page.on("pageerror", (error) => faults.push(error));
        page.on(
          "request",
          (request) => [folder, "data:"].some((own) => request.url().startsWith(own)) || faults.push(request.url()),
        );
        test.after(async () => {
          await page.close();
          assert.deepEqual(faults, []);
        });
        await page.setViewport({ width: 1280, height: 800 });
        await prepare?.(page);
        await page.goto(url);
        return page;
      }, name);
    });
  }
}

/** The text of each element that `selector` finds now. */
export function texts(page: Page, selector: string): Promise<string[]> {
  return page.$$eval(selector, (all) => all.map((element) => element.textContent));
}

/** Waits until the elements that `selector` finds, joined by blanks, match `pattern`. */
export async function see(page: Page, selector: string, pattern: RegExp): Promise<string> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const text = (await texts(page, selector)).join(" ");
    if (pattern.test(text)) return text;
    assert.ok(Date.now() < deadline, `${selector} has "${text.slice(0, 500)}", and not ${pattern}`);
    await new Promise((resolve) => setTimeout(resolve, 40));
  }
}

/** The first element that `selector` finds whose text starts with `text`, once there is one. */
export async function find(page: Page, selector: string, text: string) {
  const first = (within: string, start: string) =>
    [...document.querySelectorAll(within)].find((each) => each.textContent.trim().startsWith(start));
  const handle = await page.waitForFunction(first, { polling: 40 }, selector, text);
  return handle.asElement() as ElementHandle;
}

export async function click(page: Page, selector: string, text = "") {
  await (await find(page, selector, text)).click();
}
