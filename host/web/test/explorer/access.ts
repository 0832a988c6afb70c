// The page fits any screen, and needs no mouse.

import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { test } from "node:test";
import { type Open, see } from "../browser.ts";
import { assertAccessible, link, LOOP_WAT, settled, showTab } from "./student.ts";

const READY = {
  Curves: '[data-curve="cycles"][aria-busy="false"]',
  Compare: "#differences",
  Calls: "#view .call",
  Graph: "#drawing",
  Code: "#panes",
  Tree: "#view table",
  "Warm-up": "#view table",
  Words: "#view dl",
};

export function access(open: Open, server: string) {
  test("every view fits a phone and a tablet, and axe-core finds no serious fault in it", async (t) => {
    const page = await open(
      t,
      link(server, { name: "a.wat", text: LOOP_WAT }, { parameters: { "inline.rule": "calls > 9" } }),
    );
    for (const [tab, ready] of Object.entries(READY)) {
      await showTab(page, tab);
      await page.waitForSelector(ready);
      for (const width of [390, 768]) {
        await page.setViewport({ width, height: 800 });
        const sizes = await page.evaluate(() => ({
          page: document.documentElement.scrollWidth,
          editor: document.getElementById("editor")?.clientHeight ?? 0,
          charts: [...document.querySelectorAll(".chart")].map((chart) => chart.getBoundingClientRect().width),
        }));
        assert.ok(
          sizes.page <= width && sizes.editor > 300 && sizes.charts.every((chart) => chart > 320),
          `${tab} at ${width}: ${JSON.stringify(sizes)}`,
        );
      }
      await assertAccessible(page);
    }
  });

  test("the server answers `localhost` on a forwarded port, beside idle connections", async (t) => {
    const toServer = () => connect(Number(new URL(server).port), "127.0.0.1");
    const sockets = Array.from({ length: 32 }, toServer);
    const tunnel = createServer((near) => {
      sockets.push(near);
      pipeline(near, toServer(), near, () => undefined);
    });
    await once(tunnel.listen(0, "127.0.0.1"), "listening");
    const page = await open(t, link(`http://localhost:${(tunnel.address() as AddressInfo).port}/`, "p 6 * 7"));
    t.after(() => {
      tunnel.close();
      for (const socket of sockets) socket.destroy();
    });
    await see(page, "#output", /42/);
  });

  test("the keyboard reaches a call's reason and every tab, and Tab does not stop at each line", async (t) => {
    const text = `def twice(x) = x + x\n${"# A line.\n".repeat(29)}5000.times { |i| twice(i) }`;
    const page = await open(t, link(server, text));
    await settled(page);
    await page.focus(".cm-content");
    for (const key of ["F8", "F8"] as const) await page.keyboard.press(key);
    await see(page, "#call", /The call at line 31.*Object#twice: inlined;/);
    await assertAccessible(page);
    const focused = () => page.evaluate(() => document.activeElement?.id);
    for (let presses = 0; (await focused()) !== "tab-Calls"; presses += 1) {
      assert.ok(presses < 4);
      await page.keyboard.press("Tab");
    }
    for (const [key, tab] of [
      ["End", "Words"],
      ["ArrowLeft", "Warm-up"],
      ["ArrowRight", "Words"],
    ] as const) {
      await page.keyboard.press(key);
      await see(page, '[aria-selected="true"]:focus', new RegExp(`^${tab}$`));
    }
  });
}
