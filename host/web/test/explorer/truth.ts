// Nothing on the page is false or misleading.

import assert from "node:assert/strict";
import { test } from "node:test";
import { click, find, type Open, see, texts } from "../browser.ts";
import { figure, link, LOOP_WAT, marks, number, paste, settled, showTab, slide, squares } from "./student.ts";

const OPERATORS = `class Vector
  def +(other) = self
end
def add(v, w) = v + w
def show(total) = "total #{total}"
def mixed(a, b) = a * b
v = Vector.new
3000.times { |i| add(v, v); show(i); mixed(i, i.even? ? 2 : 0.5) }`;

export function truth(open: Open, server: string) {
  test("pointing at a call highlights the code of its callee, in every view and at every step", async (t) => {
    const page = await open(t, link(server, squares(), {}, "Code"));
    await page.waitForSelector("#panes");
    await (await find(page, ".cm-content .site", "square")).hover();
    assert.doesNotMatch(await see(page, '[aria-label="IR"] .linked', /mul/), /add/);
    for (const pane of ["Wasm", "x86-64", "s390x"]) await see(page, `[aria-label="${pane}"] .linked`, /mul|msg|mg/);

    await showTab(page, "Graph");
    assert.doesNotMatch(await see(page, "#drawing text", /send :sum_of_squares/), /sel\d|site\d/);
    const [titles, linked] = [[] as string[], [] as string[]];
    for (let left = Number(await page.$eval("input#step", (step) => step.max)); left > 0; left -= 1) {
      await page.$eval("button#next", (next) => next.click());
      titles.push(...(await texts(page, "#step-title")));
      linked.push((await texts(page, "#drawing .linked")).join());
    }
    for (const step of [/Guard/, /Split/, /Clone block in/, /Pass/, /After optimising/])
      assert.match(titles.join(), step);
    for (const code of linked.slice(-3)) assert.match(code, /mul/);

    const crossings = await page.$$eval("path.back", (edges) =>
      edges.map((edge) => {
        const blocks = [...document.querySelectorAll<SVGRectElement>("rect.block")];
        const points = Array.from({ length: 98 }, (_, index) =>
          edge.getPointAtLength((edge.getTotalLength() * (index + 1)) / 100),
        );
        return points.filter((point) => blocks.some((block) => block.isPointInFill(point))).length;
      }),
    );
    assert.deepEqual([...new Set(crossings)], [0], "there is a back edge, and no block is in its way");
    await showTab(page, "Tree");
    await see(page, "#view .linked", /^Object#square/);
  });

  test("a forced call is marked as forced, and its change is measured at the same threshold", async (t) => {
    const page = await open(t, link(server, squares()));
    await click(page, ".cm-content .site.inlined", "times");
    await see(page, "#call", /Integer#times: inlined/);
    await click(page, "#force");
    await see(page, "#call", /Integer#times: kept; forced.*Measured change: fuel \+\d/);
    assert.ok((await marks(page)).includes("times kept"));
    // Here nothing is inlined either way.
    await slide(page, "End", "62,500");
    await see(page, "#change", /Measured change: fuel [+-]?[0-4](\.\d)?%/);
  });

  test("a forced run that hits the limit has no measured change", async (t) => {
    const page = await open(t, link(server, squares(600), { parameters: { "limit.fuel": "5000000" } }));
    await click(page, ".cm-content .site.inlined", "square");
    await click(page, "#force");
    await see(page, "#change", /No change can be measured, since the forced run failed/);
    assert.deepEqual(await texts(page, "[data-figure]"), []);
  });

  test("only the names of calls are marked", async (t) => {
    const page = await open(t, link(server, OPERATORS, { parameters: { "inline.guard": "fallback" } }));
    await settled(page);
    const words = (await marks(page)).map((mark) => mark.split(" ")[0]);
    assert.ok(words.includes("+") && words.includes("show"), words.join());
    assert.deepEqual(
      words.filter((word) => !["+", "*", "new", "times", "add", "show", "mixed", "even?"].includes(word)),
      [],
    );
    assert.doesNotMatch(await see(page, "#view", /Vector#\+/), /coerce/);
  });

  test("all output is shown or said to be cut, and the warm-up adds up", async (t) => {
    const page = await open(
      t,
      link(server, `${squares()}puts "x" * 5000\nwarn "careful"\nabort "enough"`, {}, "Warm-up"),
    );
    await see(page, "#output", /the first 4,096 of 5,0\d\d bytes.*careful\nenough\n.*exit code 1/s);
    await see(page, "#view", /Baseline code for.*Optimised Object#sum_of_squares/);
    const rows = (await texts(page, "#view tbody tr:not(.heading) td:last-child")).map(number);
    assert.equal(
      rows.reduce((sum, fuel) => sum + fuel),
      await figure(page, "compile_fuel"),
    );
  });

  test("calls and rows that are left out are counted, and a module's warm-up is explained", async (t) => {
    const callers = Array.from({ length: 110 }, (_, index) => `(func $f${index} ${"(call $leaf)".repeat(10)})`);
    const main = `(func (export "_start") ${callers.map((_, index) => `(call $f${index})`).join("")})`;
    const text = `(module (func $leaf)\n${callers.join("\n")}\n${main})`;
    const page = await open(
      t,
      link(server, { name: "a.wat", text }, { parameters: { "inline.rule": "depth == 1 && size < 5" } }, "Warm-up"),
    );
    await see(page, "#below .cut", /210 colder calls are not shown/);
    await see(page, "#view", /has no warm-up.*the whole module/);
    await showTab(page, "Tree");
    await see(page, "#view .cut", /\d+ more rows are not shown/);
  });

  test("a curve with a gap says why", async (t) => {
    const page = await open(
      t,
      link(server, { name: "a.wat", text: LOOP_WAT }, { parameters: { "limit.fuel": "1000" } }, "Curves"),
    );
    await see(
      page,
      '[data-curve="cycles"] .gap',
      /No point at any threshold. The program was stopped after 1,000 fuel/,
    );

    // The shorter the run is said to be allowed, the sooner this test ends.
    const cramped = await open(t, link(server, { name: "a.wat", text: LOOP_WAT }, {}, "Curves"), (blank) =>
      blank.evaluateOnNewDocument(() => {
        Response.prototype.json = async function (this: Response) {
          return JSON.parse((await this.text()).replace(/("most_fuel_to_emulate":)\d+/, "$1 5")) as unknown;
        };
      }),
    );
    await see(cramped, '[data-curve="cycles"] .gap', /A run of more than 5 fuel takes too long to simulate/);
  });

  test("a server that has gone is reported", async (t) => {
    const page = await open(t, link(server, "p 1"));
    await settled(page);
    await page.evaluate(() => {
      window.fetch = () => Promise.reject(new TypeError("no connection"));
    });
    await paste(page, "p 2");
    for (const place of ["#problem", "#view"]) await see(page, place, /The server does not answer/);
  });

  test("on a processor the figures stay cycles when the slider moves", async (t) => {
    const page = await open(t, link(server, { name: "a.wat", text: LOOP_WAT }, { target: "z14" }));
    const before = await figure(page, "cycles");
    await slide(page, "End", "62,500");
    assert.ok((await figure(page, "cycles")) > before && before > 0);
    assert.equal(await page.$('[data-figure="fuel"]'), null);
  });
}
