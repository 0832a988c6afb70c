// The page that `inlab explore` writes.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { click, type Open, see, texts } from "../browser.ts";
import { folder, inlab, write } from "../inlab.ts";
import { assertAccessible, figure, marks, settled, showTab, slide, squares } from "./student.ts";

const MARKUP = '</script><img src=x onerror="alert(1)"><!--';

inlab("explore", write("<b>&.rb", `${squares()}puts '${MARKUP}'\n`), "--target", "z14", "-o", "stored.html");

export function stored(open: Open) {
  test("a stored page has every view with no server, and markup stays text", async (t) => {
    const page = await open(t, pathToFileURL(join(folder, "stored.html")).href);
    await settled(page);
    assert.deepEqual(await texts(page, "#name"), ["<b>&.rb"]);
    for (const place of [".cm-content", "#output"]) assert.ok((await texts(page, place))[0].includes(MARKUP));
    await page.waitForSelector('[data-curve="cycles"][aria-busy="false"]');
    assert.ok((await page.$$("#view circle")).length >= 5 * 8);
    await assertAccessible(page);

    const cycles = await figure(page, "cycles");
    assert.ok((await marks(page)).includes("square inlined"));
    await slide(page, "End", "62,500");
    assert.ok((await figure(page, "cycles")) > cycles);
    await click(page, ".cm-content .site", "square");
    await see(page, "#call", /Object#square: kept;/);
    assert.equal(await page.$("#force"), null);
    for (const tab of ["Graph", "Code", "Tree"]) {
      await showTab(page, tab);
      await see(page, "#view", /This view is of the run with a threshold of 20.*sum_of_squares/);
    }
  });
}
