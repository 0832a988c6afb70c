// Reads a sweep's report.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { inEachBrowser, see, texts } from "./browser.ts";
import { folder, inlab, write } from "./inlab.ts";

const NAME = "<img src=x onerror=alert(1)>";
const EXPERIMENT = `version = 1
description = "How large a callee is worth inlining?"
set = { compiler = "native" }
vary = { "inline.max_size" = "0,5,20,100" }
workload = [
  { name = "${NAME}", file = "steps.wat", invoke = "run", args = 30 },
  { name = "long", file = "steps.wat", invoke = "run", args = 3000 },
]`;

write("steps.wat", readFileSync("../cli/tests/lab/steps.wat"));
inlab("sweep", write("sizes.toml", EXPERIMENT), "--out", "out");
const [columns, ...rows] = readFileSync(join(folder, "out/results.csv"), "utf8")
  .trim()
  .split("\n")
  .map((row) => row.split(","));
const fuels = rows.map((row) => row[columns.indexOf("fuel")]);
const url = pathToFileURL(join(folder, "out/report.html")).href;
const width = () => document.documentElement.scrollWidth;

inEachBrowser(
  (open) => {
    test("the first screen has the answer, and every link leads somewhere", async (t) => {
      const page = await open(t, url);
      await see(page, ".answer", /The best inline\.max_size for run fuel is/);
      assert.ok((await page.$eval("nav", (nav) => nav.getBoundingClientRect().y)) < 720);
      const links = await page.$$eval("a", (all) => all.map((link) => link.getAttribute("href") ?? ""));
      assert.ok(links.includes("results.csv"));
      for (const link of links)
        assert.ok(link.startsWith("#") ? await page.$(link) : existsSync(join(folder, "out", link)), link);
    });

    test("a point shows its exact value and its command", async (t) => {
      const page = await open(t, url);
      await page.click("figure a[href='#point-4']");
      const [shown] = await texts(page, "figure pre");
      assert.ok(shown.includes(`run fuel: ${fuels[4]}\n`) && shown.endsWith("inline.max_size=0 -- 3000"), shown);
    });

    test("a table sorts by number, in both directions", async (t) => {
      const [page, table] = [await open(t, url), "table:has(#point-0)"];
      const column = (await texts(page, `${table} th`)).indexOf("fuel") + 1;
      const rising = fuels.toSorted((a, b) => Number(a) - Number(b));
      for (const expected of [rising, rising.toReversed()]) {
        await page.focus(`${table} th:nth-child(${column}) button`);
        await page.keyboard.press("Enter");
        assert.deepEqual(await texts(page, `${table} td:nth-child(${column})`), expected);
      }
    });

    test("with no script, on a phone, a point leads to its row and nothing sticks out", async (t) => {
      const page = await open(t, url, (blank) =>
        Promise.all([blank.setJavaScriptEnabled(false), blank.setViewport({ width: 390, height: 800 })]),
      );
      assert.ok((await page.evaluate(width)) <= 390);
      await page.click("figure a[href='#point-0']");
      const [row] = await texts(page, "tr:target");
      assert.ok(row.includes(NAME) && row.includes(fuels[0]), row);
    });

    test("in print, plots and tables fit the paper", async (t) => {
      const page = await open(t, url, (blank) => blank.setViewport({ width: 700, height: 1000 }));
      await page.emulateMediaType("print");
      assert.ok((await page.evaluate(width)) <= 700);
    });
  },
  ["chromium"],
);
