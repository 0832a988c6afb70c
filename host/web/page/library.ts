// The examples and the labs.

import contest from "../../../docs/labs/contest.wat";
import gather from "../../../docs/labs/gather.wat";
import herd from "../../../docs/labs/herd.rb";
import shop from "../../../docs/labs/shop.rb";
import walk from "../../../docs/labs/walk.rb";
import lab1 from "../../../docs/labs/1-why-inlining-pays.md";
import lab2 from "../../../docs/labs/2-threshold-curve.md";
import lab3 from "../../../docs/labs/3-guards.md";
import lab4 from "../../../docs/labs/4-write-a-policy.md";
import lab5 from "../../../docs/labs/5-bitpermute.md";
import blocks from "./examples/blocks.rb";
import shapes from "./examples/shapes.rb";
import surprise from "./examples/surprise.rb";
import { newWork, type Setting, type Work } from "./work.ts";

export interface Entry {
  /** What follows `#` in a link to it. */
  name: string;
  title: string;
  work: Work;
}

export const FIRST_WORK = newWork({ name: "blocks.rb", text: blocks });

export const EXAMPLES: Entry[] = [
  { name: "blocks", title: "Summing with a block", work: FIRST_WORK },
  { name: "shapes", title: "Shapes: one site, three classes", work: newWork({ name: "shapes.rb", text: shapes }) },
  { name: "surprise", title: "A guess that fails late", work: newWork({ name: "surprise.rb", text: surprise }) },
];

export const LABS = [
  { ...lab1, program: { name: "walk.rb", text: walk } },
  { ...lab2, program: { name: "shop.rb", text: shop } },
  { ...lab3, program: { name: "herd.rb", text: herd, args: "10" } },
  { ...lab4, program: { name: "contest.wat", text: contest, invoke: "checksum", args: "200000" } },
  { ...lab5, program: { name: "gather.wat", text: gather, invoke: "total", args: "1000 0" } },
].map(({ title, html, program }, index) => {
  const name = `lab${index + 1}`;
  return { name, title, html, work: { ...newWork(program), tab: "Lab", lab: name } };
});

export function workNamed(name: string): Work | undefined {
  return [...EXAMPLES, ...LABS].find((entry) => entry.name === name)?.work;
}

/** What a lab's command, such as `inlab run walk.rb --set opt.loads=false -- 10`, would run of the program in `work`. */
export function workOfCommand(work: Work, command: string): Work {
  const [options, args = ""] = command.split(" -- ");
  const words = (options.match(/"[^"]*"|\S+/g) ?? []).map((word) => word.replaceAll('"', ""));
  const values = (option: string) => words.filter((_, index) => words[index - 1] === option);
  const setting = (own: string): Setting => {
    const pairs = [...values("--set"), ...values(own)].map((pair) => pair.split(/=(.*)/, 2) as [string, string]);
    return { target: values("--target").at(0) ?? "wasm", parameters: Object.fromEntries(pairs), forced: [] };
  };
  const program = { ...work.program, invoke: values("--invoke").at(0) ?? "", args };
  if (words[1] === "diff") return { ...work, program, setting: setting("--a"), other: setting("--b"), tab: "Compare" };
  return { ...work, program, setting: setting("--a") };
}
