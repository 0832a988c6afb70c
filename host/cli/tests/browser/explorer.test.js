// Drives the explorer in headless Chromium. scripts/check-pages runs it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const { INLAB, CHROMIUM } = process.env;
const folder = mkdtempSync(join(tmpdir(), "inlab-"));
const PROGRAM = "def double(x) = x + x\ndef sum(n) = (1..n).sum { |i| double(i) }\n60.times { |n| sum(n) }\n";
let browser, server, address;

before(async () => {
  server = spawn(INLAB, ["serve", "--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
  address = String(await once(server.stdout, "data")).match(/http:\S+/)[0];
  browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-background-networking"] });
});

after(async () => {
  await browser?.close();
  server.kill();
  rmSync(folder, { recursive: true });
});

/** Opens a page that must log no error and ask for nothing but `url` and what lies under it. */
async function open(t, url) {
  const page = await browser.newPage();
  const faults = [];
  page.setDefaultTimeout(180_000);
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (asked) => asked.url().startsWith(url) || faults.push(asked.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

async function edit(page, source) {
  await page.click("#edit");
  await page.fill("#editor", source);
  await page.keyboard.press("Control+Enter");
  await page.waitForSelector("#status:empty", { state: "attached" });
}

function post(body, headers = {}) {
  return new Promise((resolve, reject) => {
    const text = JSON.stringify({ source: "p 1", settings: {}, forced: [], unit: 0, ...body });
    const sent = request(`${address}run`, { method: "POST", headers }, async (response) => {
      resolve({ status: response.statusCode, text: (await response.toArray()).join("") });
    });
    sent.on("error", reject).end(text);
  });
}

test("an exported page works from the keyboard, and markup stays text", async (t) => {
  const markup = '</script><img src=x onerror="alert(1)"><!--';
  const [program, file] = [join(folder, "<b>&.rb"), join(folder, "page.html")];
  writeFileSync(program, `${PROGRAM}puts '${markup}'\n`);
  execFileSync(INLAB, ["explore", program, "-o", file]);
  assert.ok(statSync(file).size < 2_000_000);
  const page = await open(t, pathToFileURL(file).href);
  assert.equal(await page.textContent("#program"), "<b>&.rb");
  assert.ok((await page.textContent("#source")).includes(markup));
  assert.equal(await page.textContent("#stdout"), `${markup}\n`);

  const [site, caption] = [page.locator(".site[data-site]", { hasText: "double" }), page.locator("figcaption").first()];
  const fuelBefore = await caption.textContent();
  assert.match(await site.getAttribute("class"), /inlined/);
  await page.keyboard.press("Tab");
  await page.keyboard.press("End");
  assert.match(await page.textContent("#threshold-value"), /62,500/);
  assert.notEqual(await caption.textContent(), fuelBefore);
  await site.press("Enter");
  assert.match(await page.textContent("#detail"), /kept; calls \d+ < inline.threshold/);

  await page.getByRole("tab", { name: "Graph" }).press("Enter");
  const titles = [];
  for (let left = Number(await page.getAttribute("#step", "max")); left > 0; left -= 1) {
    await page.press("#next", "Enter");
    titles.push(await page.textContent("#step-title"));
    if (/Clone/.test(titles.at(-1))) assert.ok((await page.locator("#drawing .changed").count()) > 0);
  }
  for (const step of [/Guard/, /Split/, /Clone block in/, /Pass/, /After optimising/]) assert.match(titles.join("\n"), step);

  await page.getByRole("tab", { name: "Code" }).press("Enter");
  await page.locator("#source .number").first().focus();
  for (const pane of ["IR", "Wasm", "x86-64", "s390x"]) {
    assert.ok((await page.locator(`[aria-label="${pane}"] .linked`).count()) > 0, `line 1 is in ${pane}`);
  }
  await page.getByRole("tab", { name: "Tree" }).press("Enter");
  assert.match(await page.textContent("#tree"), /Object#double/);
  await page.getByRole("tab", { name: "Warm-up" }).press("Enter");
  assert.match(await page.textContent("#timeline"), /compile Object#sum/);
});

test("a served page shows errors at their line, stops an endless loop and forces a decision", async (t) => {
  const page = await open(t, address);
  await edit(page, "x = 1\ny = /a/\nz = 3");
  assert.match(await page.textContent('#source [data-line="2"] + .problem'), /Regexp is not supported/);
  await edit(page, "loop { }");
  assert.match(await page.textContent(".problem"), /fuel/);

  await edit(page, PROGRAM);
  await page.click('.site.inlined[data-site]:text("double")');
  await page.waitForSelector('.site.kept.forced:text("double")');
  assert.match(await page.textContent("#change"), /fuel \+\d/);
  await page.press("#threshold", "End");
  await page.waitForSelector('.site.kept:not(.forced):text("double")');
  await page.waitForSelector("#curves svg");
});

test("the server answers only its own page, and reads no file", async () => {
  assert.equal((await post({})).status, 200);
  assert.equal((await post({}, { Host: "elsewhere.test" })).status, 403);
  assert.equal((await post({}, { Origin: "http://elsewhere.test" })).status, 403);
  const file = join(folder, "private.rb");
  writeFileSync(file, "puts :hidden");
  assert.match((await post({ source: `require_relative "${file}"` })).text, /may read no file/);
  assert.match((await post({ settings: { "inline.decisions": file } })).text, /cannot be set here/);
  assert.match((await post({ settings: { "inline.policy": `${file}.wat` } })).text, /cannot be/);
  assert.match((await post({ source: "#".repeat(70_000) })).text, /larger than/);
  assert.match((await post({ source: "Array.new(100_000_000)" })).text, /limit.memory/);
});
