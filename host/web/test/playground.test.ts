// The site as a student meets it. The page's own behaviour is tested against `inlab serve`, in explorer.test.ts.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Page } from "puppeteer-core";
import { click, inEachBrowser, see } from "./browser.ts";
import { folder, inlab, write } from "./inlab.ts";
import { serveFiles, siteFiles } from "./site.ts";

const MOST_BYTES = 4_000_000;
const MODULE = "inlab.wasm.gz";
const FUEL = '[data-figure="fuel"]';

const site = await serveFiles(siteFiles);

async function openFile(page: Page, file: string) {
  await (await page.waitForSelector("input[type=file]"))?.uploadFile(file);
}

async function seeFuelOf(page: Page, file: string) {
  inlab("run", file, "--stats", "stats.json");
  const { fuel } = JSON.parse(readFileSync(join(folder, "stats.json"), "utf8")) as { fuel: number };
  await openFile(page, file);
  await see(page, FUEL, new RegExp(`^${fuel.toLocaleString("en")}$`));
}

test("the site is small enough for a class to download", () => {
  const sizes = [...siteFiles].map(([name, bytes]) => (name === MODULE ? bytes : gzipSync(bytes)).length);
  const total = sizes.reduce((sum, size) => sum + size);
  assert.ok(total <= MOST_BYTES, `it has ${total} bytes`);
});

inEachBrowser((open) => {
  test("it runs a binary module, and another program once an endless one has been stopped", async (context) => {
    const page = await open(context, site);
    await see(page, FUEL, /\d/);
    await seeFuelOf(page, resolve("../runtime/tests/wasm/modern/vectorised.wasm"));
    await openFile(page, write("endless.rb", "text = 'a'\nloop { text = text.upcase }\n"));
    await page.waitForSelector('main[aria-busy="true"]');
    await click(page, "#stop");
    await see(page, "body", /Stopped/);
    await seeFuelOf(page, write("short.rb", "p (1..300).sum { |n| n * n }\n"));
  });

  test("it starts from a server that unpacks the module, and says so if that is missing", async (context) => {
    const files = new Map(siteFiles);
    const url = await serveFiles(files.set(MODULE, gunzipSync(files.get(MODULE) ?? "")));
    await see(await open(context, url), FUEL, /\d/);
    files.delete(MODULE);
    await see(await open(context, url), "body", /inlab did not start.*status 404/);
  });
});
