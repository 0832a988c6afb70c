// Reads a sweep's report in headless Chromium. scripts/check-pages runs it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const { INLAB, CHROMIUM } = process.env;
const folder = mkdtempSync(join(tmpdir(), "inlab-"));
const NAME = "<img src=x onerror=alert(1)>";
const EXPERIMENT = `version = 1
description = "How large a callee is worth inlining?"
set = { compiler = "native" }
vary = { "inline.max_size" = "0,5,20,100" }
workload = [
  { name = "${NAME}", file = "steps.wat", invoke = "run", args = 30 },
  { name = "long", file = "steps.wat", invoke = "run", args = 3000 },
]`;
let browser, fuels;

before(async () => {
  copyFileSync("../lab/steps.wat", join(folder, "steps.wat"));
  writeFileSync(join(folder, "sizes.toml"), EXPERIMENT);
  execFileSync(INLAB, ["sweep", "sizes.toml", "--out", "out"], { cwd: folder });
  const [columns, ...rows] = readFileSync(join(folder, "out/results.csv"), "utf8").trim().split("\n").map((row) => row.split(","));
  fuels = rows.map((row) => row[columns.indexOf("fuel")]);
  browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-background-networking"] });
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

/** Opens the report, which must log no error and ask for no other file. */
async function open(t, options = {}) {
  const page = await browser.newPage(options);
  const url = pathToFileURL(join(folder, "out/report.html")).href;
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (asked) => asked.url().startsWith(url) || faults.push(asked.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

test("the first screen has the answer, and every link leads somewhere", async (t) => {
  const page = await open(t, { viewport: { width: 1280, height: 720 } });
  assert.match(await page.textContent(".answer"), /The best inline\.max_size for run fuel is/);
  assert.ok((await page.locator("nav").boundingBox()).y < 720);
  const links = await page.locator("a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  assert.ok(links.includes("results.csv"));
  for (const link of links) {
    assert.ok(link.startsWith("#") ? await page.locator(link).count() : existsSync(join(folder, "out", link)), link);
  }
});

test("a point shows its exact value and its command", async (t) => {
  const page = await open(t);
  await page.locator("figure").first().locator("a[href='#point-4']").click();
  const shown = await page.textContent("figure pre");
  assert.ok(shown.includes(`run fuel: ${fuels[4]}\n`) && shown.endsWith("inline.max_size=0 -- 3000"), shown);
});

test("a table sorts by number, in both directions", async (t) => {
  const page = await open(t);
  const table = page.locator("table", { has: page.locator("#point-0") });
  const column = (await table.locator("th").allTextContents()).indexOf("fuel") + 1;
  const rising = fuels.toSorted((a, b) => a - b);
  for (const expected of [rising, rising.toReversed()]) {
    await table.getByRole("button", { name: /^fuel/ }).press("Enter");
    assert.deepEqual(await table.locator(`td:nth-child(${column})`).allTextContents(), expected);
  }
});

test("with no script, on a phone, a point leads to its row and nothing sticks out", async (t) => {
  const page = await open(t, { javaScriptEnabled: false, viewport: { width: 390, height: 800 } });
  assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 390);
  await page.locator("figure").first().locator("a[href='#point-0']").click();
  const row = await page.textContent("tr:target");
  assert.ok(row.includes(NAME) && row.includes(fuels[0]), row);
});

test("in print, plots and tables fit the paper", async (t) => {
  const page = await open(t, { viewport: { width: 700, height: 1000 } });
  await page.emulateMedia({ media: "print" });
  assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 700);
});
