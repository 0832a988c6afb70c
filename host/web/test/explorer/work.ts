// No work is lost.

import assert from "node:assert/strict";
import { test } from "node:test";
import { deflateRawSync } from "node:zlib";
import { click, type Open, see } from "../browser.ts";
import { drop, link, paste, press, settled, slide } from "./student.ts";

export function work(open: Open, server: string) {
  test("a program and its settings outlive a reload, and their address can be sent", async (t) => {
    const page = await open(t, link(server, "p 1"));
    await paste(page, 'puts "müde #{6 * 7}"');
    await see(page, "#output", /müde 42/);
    const before = page.url();
    await page.select("[name=policy]", "hotspot");
    await page.waitForFunction((old) => location.href !== old, { polling: 40 }, before);
    await page.reload();
    for (const each of [() => page, async () => open(t, await page.evaluate(() => location.href))]) {
      const shown = await each();
      await see(shown, "#output", /müde 42/);
      await see(shown, "[name=policy] :checked", /^hotspot$/);
    }
  });

  test("no arrow key opens an example, opening one can be undone, and Back keeps slider and label together", async (t) => {
    const page = await open(t, link(server, "p :mine"));
    await settled(page);
    await slide(page, "End", "62,500");
    await click(page, "nav button", "Examples");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Escape");
    await see(page, ".cm-content", /^p :mine$/);
    const undoByKey = () => page.focus(".cm-content").then(() => press(page, "Control", "z"));
    for (const undo of [() => page.click("#undo"), undoByKey, () => page.evaluate(() => history.back())]) {
      await click(page, "nav button", "Examples");
      await click(page, ".menu button", "Shapes");
      await see(page, ".cm-content", /class Square/);
      await undo();
      await see(page, ".cm-content", /^p :mine$/);
      await see(page, "#slider output", /^62,500$/);
      assert.ok(await page.$eval("input#threshold", (slider) => slider.value === slider.max));
    }
  });

  test("a link may hold the largest program, and one that unpacks to more is refused", async (t) => {
    const largest = `p :largest\n${"#".repeat(63).concat("\n").repeat(4095)}`;
    const page = await open(t, link(server, largest));
    await see(page, "#output", /:largest/);
    await page.goto(`${server}#work1=${deflateRawSync(Buffer.alloc(8 << 20)).toString("base64")}`);
    await see(page, "#notice", /This link is larger than this page takes/);
  });

  test("a broken link and a file that is no program are refused in words", async (t) => {
    const page = await open(t, link(server, "p 1").slice(0, -9));
    await see(page, "#notice", /This link is incomplete/);
    await drop(page, "notes.txt", new Uint8Array(1));
    await see(page, "#notice", /notes.txt was not opened. Its name must end in/);
    await drop(page, "latin.rb", new Uint8Array([0x23, 0xe9]));
    await see(page, "#notice", /not text in UTF-8/);
    await see(page, ".cm-content", /def square/);
  });
}
