// Rules, comparisons, labs and stopping.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { click, type Open, see, texts } from "../browser.ts";
import { folder, inlab, write } from "../inlab.ts";
import { figure, fill, link, LOOP_WAT, marks, number, paste, settled, showTab } from "./student.ts";

function fuelOf(...settings: string[]): number {
  inlab("run", write("loop.wat", LOOP_WAT), "--stats", "stats.json", ...settings.flatMap((each) => ["--set", each]));
  return Number(/"fuel": ?(\d+)/.exec(readFileSync(join(folder, "stats.json"), "utf8"))?.[1]);
}

export function settings(open: Open, server: string) {
  test("a rule is the policy, and two settings stand side by side with the command line's figures", async (t) => {
    const page = await open(t, link(server, { name: "a.wat", text: LOOP_WAT }, {}, "Compare"));
    await page.waitForSelector("#differences");
    await page.select("#controls [name=policy]", "my own rule");
    await fill(page, '#controls [name="inline.rule"]', "cals > 1");
    await see(page, "#controls .problem", /cals.*calls/);
    await fill(page, '#controls [name="inline.rule"]', "loop_depth == 0");
    await page.waitForSelector("#differences");
    const [a, b] = (await texts(page, '[data-compared="fuel"] td')).map(number);
    assert.deepEqual([a, b], [fuelOf("inline.rule=loop_depth == 0"), fuelOf("inline.policy=none")]);
    await see(page, "#differences", /mix, line 3inlinedkept/);
    await click(page, "#view button", "Swap");
    assert.equal(await figure(page, "fuel"), b);
    assert.ok((await marks(page)).every((mark) => mark.endsWith("kept")));
  });

  test("each lab opens with its program, and its commands can be tried", async (t) => {
    const page = await open(t, `${server}#lab1`);
    for (const [index, name] of ["walk.rb", "shop.rb", "herd.rb", "contest.wat", "gather.wat"].entries()) {
      if (index > 0)
        await click(page, "nav button", "Labs").then(() => click(page, ".menu button", `Lab ${index + 1}`));
      await see(page, "#name, .prose h2", new RegExp(`^${name} Lab ${index + 1}:`));
      assert.ok((await figure(page, "inlined")) > 0, name);
    }
    await page.click('[data-command*="z14 --set inline.policy=none"]');
    await see(page, "#figures", /simulated cycles.*inlined0/);
  });

  test("a run can be stopped, and the next one is not held up", async (t) => {
    const page = await open(
      t,
      link(server, { name: "a.wat", text: '(module (func (export "_start") (loop (br 0))))' }, { target: "z14" }),
    );
    await page.waitForSelector("[name=policy]");
    await click(page, '#stop[aria-disabled="false"]');
    await see(page, "#status, #view", /^Stopped Stopped. Press Run/);
    await paste(page, LOOP_WAT);
    await settled(page);
    await showTab(page, "Calls");
    await see(page, "#view", /In twice/);
  });
}
