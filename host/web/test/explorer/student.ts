// What a student does on the explorer's page.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { readFileSync } from "node:fs";
import type Axe from "axe-core";
import type { KeyInput, Page } from "puppeteer-core";
import { hashOf } from "../../page/link.ts";
import { newWork, type Program, type Setting } from "../../page/work.ts";
import { click, see, texts } from "../browser.ts";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** A link to a program. Its tab is one that runs nothing more. */
export function link(
  server: string,
  program: string | Partial<Program>,
  setting: Partial<Setting> = {},
  tab = "Calls",
): string {
  const work = newWork({ name: "a.rb", text: "", ...(typeof program === "string" ? { text: program } : program) });
  return server + (hashOf({ ...work, tab, setting: { ...work.setting, ...setting } }) ?? "");
}

export async function settled(page: Page) {
  await page.waitForSelector('main[aria-busy="false"]');
}

export async function press(page: Page, modifier: KeyInput, key: KeyInput) {
  await page.keyboard.down(modifier);
  await page.keyboard.press(key);
  await page.keyboard.up(modifier);
}

/** Puts `text` in place of all that the editor holds. */
export async function paste(page: Page, text: string) {
  await page.focus(".cm-content");
  await press(page, "Control", "a");
  await page.$eval(
    ".cm-content",
    (editor, pasted) => {
      const event = new ClipboardEvent("paste", { bubbles: true, cancelable: true, clipboardData: new DataTransfer() });
      event.clipboardData?.setData("text/plain", pasted);
      editor.dispatchEvent(event);
    },
    text,
  );
}

export async function fill(page: Page, selector: string, text: string) {
  await page.focus(selector);
  await press(page, "Control", "a");
  await page.keyboard.type(text);
}

export async function drop(page: Page, name: string, bytes: Uint8Array) {
  await page.$eval(
    ".cm-content, #editor",
    (target, own, contents) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(contents)], own));
      target.dispatchEvent(
        Object.defineProperty(new Event("drop", { bubbles: true, cancelable: true }), "dataTransfer", {
          value: dataTransfer,
        }),
      );
    },
    name,
    [...bytes],
  );
}

export function showTab(page: Page, name: string) {
  return click(page, "[role=tab]", name);
}

/** Each marked word, with its verdict. */
export function marks(page: Page): Promise<string[]> {
  return page.$$eval(".cm-content .site", (all) => all.map((mark) => `${mark.textContent} ${mark.classList[1]}`));
}

export function number(text: string): number {
  return Number(text.replace(/\D/g, ""));
}

export async function figure(page: Page, name: string): Promise<number> {
  await settled(page);
  return number((await texts(page, `[data-figure="${name}"]`)).join());
}

/** Moves the slider by a key, and waits for the run at the `stop` that it should then be at. */
export async function slide(page: Page, key: KeyInput, stop: string) {
  await page.focus("#threshold");
  await page.keyboard.press(key);
  await see(page, "#slider output", new RegExp(`^${stop}$`));
  await settled(page);
}

export async function assertAccessible(page: Page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(AXE);
  const faults = await page.evaluate(async () => {
    const { violations } = await (window as unknown as { axe: typeof Axe }).axe.run({
      resultTypes: ["violations"],
      preload: false,
    });
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    return serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 150)}`));
  });
  assert.deepEqual(faults, []);
}

/** Hot enough to be optimised, and quick even in a debug build. */
export function squares(rounds = 60): string {
  return `def square(x) = x * x

def sum_of_squares(n)
  sum = 0
  n.times { |i| sum += square(i) }
  sum
end
total = 0
${rounds}.times { |round| total += sum_of_squares(round) }
puts total
`;
}

export const LOOP_WAT = `(module
  (func $mix (param i32) (result i32) (i32.mul (local.get 0) (i32.const 31)))
  (func $twice (param i32) (result i32) (call $mix (call $mix (local.get 0))))
  (func $run (export "_start") (local $i i32)
    (loop $next
      (i32.store (i32.const 0) (call $twice (call $mix (local.get $i))))
      (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 5000)))))
  (memory 1))`;
