// The page explains itself.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { click, type Open, see, texts } from "../browser.ts";
import { folder, inlab, write } from "../inlab.ts";
import { drop, fill, link, LOOP_WAT, marks, paste, settled, showTab, slide } from "./student.ts";

inlab("opt", write("loop.wat", LOOP_WAT), "--set", "inline.policy=none", "-o", "loop.wasm");

export function explanations(open: Open, server: string) {
  test("the words are explained, and each stop of the slider changes a mark of the first example", async (t) => {
    const page = await open(t, server);
    await see(page, "#introduction", /Inlining replaces a call.*Fuel counts.*lower is better/s);
    await click(page, "#introduction button");
    await see(page, "#view dt", /Inlining Site Fuel.*Baseline code.*Deoptimisation/);
    await settled(page);
    const seen = new Set<string>();
    for (const stop of ["1", "5", "20", "100", "500", "2,500", "12,500", "62,500"]) {
      await slide(page, stop === "1" ? "Home" : "ArrowRight", stop);
      seen.add((await marks(page)).join());
    }
    assert.equal(seen.size, 8);
  });

  test("a call in a short loop says why no threshold inlines it, and that it cannot be forced", async (t) => {
    const text = "def twice(x) = x + x\ni = 0\nwhile i < 500\n  twice(i)\n  i += 1\nend";
    const page = await open(t, link(server, text, { parameters: { "inline.threshold": "1" } }));
    await click(page, ".cm-content .site.baseline", "twice");
    await see(page, "#call", /whatever the threshold. They turned 500 times.*cannot be forced/);
  });

  test("an error stands at its place, in plain words, and stays while the program is edited", async (t) => {
    const page = await open(t, link(server, "", { parameters: { "limit.fuel": "5000000" } }));
    for (const [text, fault, message] of [
      ["x = 1\nwhile true\n  x += 1\nend", /^while true$/, /stopped after 5,000,000 fuel.*Does this loop ever end/],
      ["x = 1\nloop do\n  x += 1\nend", /^loop$/, /Does this loop ever end/],
      ["x = 1\ny = (2 +\n", /./, /unexpected|expected/],
      ["def one(x) = x\n\none(1, 2)", /one\(1, 2\)/, /given 2, expected 1/],
    ] as const) {
      await paste(page, text);
      await see(page, ".cm-content .fault", fault);
      await see(page, ".cm-content .problem", message);
    }
    await page.keyboard.type(" ");
    assert.equal((await texts(page, ".cm-content .problem")).length, 1);
  });

  test("a bad parameter's message stands at its field", async (t) => {
    const page = await open(t, link(server, "p 1"));
    await click(page, "#controls summary");
    await fill(page, '[name="inline.max_size"]', "-4");
    await see(page, 'label:has([aria-invalid="true"]) + .problem', /`inline.max_size` must be a whole number/);
  });

  test("a dropped module's calls are listed under their callers", async (t) => {
    const page = await open(t, link(server, "p 1"));
    await settled(page);
    await drop(page, "loop.wasm", readFileSync(join(folder, "loop.wasm")));
    await showTab(page, "Words");
    await see(page, "#editor tr", /In twice mixbyte 0x\w+.* mixbyte 0x\w+.* In run mix/);
    await click(page, "#editor .call", "mix");
    await see(page, "#call", /in twice.*mix: inlined/);
  });
}
