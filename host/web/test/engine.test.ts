// The playground's worker gives the figures, the output and the verdicts that wasmtime gives.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { test, type TestContext } from "node:test";
import { inEachBrowser, type Open } from "./browser.ts";
import { folder, inlab, serve } from "./inlab.ts";
import { serveFiles, siteFiles } from "./site.ts";

interface Answer {
  problem?: { text: string } | null;
  metrics?: Record<string, unknown>;
  stdout?: { text: string };
}

type Ask = (request: object) => Promise<Answer>;

const TESTS = resolve("../runtime/tests");
const CPUS = ["x86-64", "s390x"];
/** Its calls nest 30,000 deep, which takes a browser that can switch stacks. */
const DEEP_CASE = "stack_overflow.rb";

const server = await serve();
const site = await serveFiles(
  new Map<string, Uint8Array | string>([...siteFiles, ["index.html", '<link rel="icon" href="data:,">']]),
);

function filesIn(path: string, ending: RegExp): string[] {
  const names = readdirSync(path).filter((name) => ending.test(name));
  assert.ok(names.length > 0);
  return names.map((name) => join(path, name));
}

const hazards = [...filesIn(`${TESTS}/ruby/cases`, /\.rb$/), ...filesIn(`${TESTS}/wasm/cases`, /\.wat$/)];

function program(file: string, invoke = file.endsWith(".wat") ? "main" : "") {
  return { name: basename(file), text: readFileSync(file, file.endsWith(".wasm") ? "base64" : "utf8"), invoke };
}

/** Works out each result once for all browsers. */
function remembering<Question, Result>(work: (question: Question) => Result): (question: Question) => Result {
  const known = new Map<string, Result>();
  return (question) => {
    const key = JSON.stringify(question);
    return known.get(key) ?? (known.set(key, work(question)).get(key) as Result);
  };
}

const askNatively: Ask = remembering(async (request) => {
  const response = await fetch(new URL("answer?test", server), { method: "POST", body: JSON.stringify(request) });
  return (await response.json()) as Answer;
});

const runCommand = remembering(({ file, target }: { file: string; target: string }) => {
  const invoke = file.endsWith(".wat") ? ["--invoke", "main"] : [];
  const stdout = inlab("run", file, ...invoke, "--target", target, "--stats", "stats.json");
  return { stdout, stats: JSON.parse(readFileSync(join(folder, "stats.json"), "utf8")) as Record<string, unknown> };
});

/** Starts a worker, after the script `first`. */
async function startWorker(context: TestContext, open: Open, url = site, script = "worker.js"): Promise<Ask> {
  const page = await open(context, url);
  const worker = await page.evaluateHandle((name) => new Worker(name), script);
  const exchange = (to: Worker, request: string) =>
    new Promise<string>((settle) => {
      to.onmessage = ({ data }: MessageEvent<string>) => settle(data);
      to.postMessage(request);
    });
  return async (request) => JSON.parse(await worker.evaluate(exchange, JSON.stringify(request))) as Answer;
}

async function compare(ask: Ask, label: string, request: object): Promise<Answer> {
  const [answer, expected] = await Promise.all([ask(request), askNatively(request)]);
  assert.deepEqual({ label, answer }, { label, answer: expected });
  return answer;
}

function assertAsOnCommandLine({ problem, metrics = {}, stdout }: Answer, file: string, target: string) {
  const expected = runCommand({ file, target });
  assert.ok(!problem && metrics[target === "wasm" ? "fuel" : "cycles"], `${file}: ${problem?.text}`);
  for (const name of ["fuel", "compile_fuel", "cycles", "instructions", "code_bytes"]) {
    assert.equal(metrics[name], expected.stats[name], `${name} of ${file} on ${target}`);
  }
  assert.equal(stdout?.text, expected.stdout);
}

inEachBrowser((open) => {
  test("the hazard cases cost what they do on the command line, and get the same verdicts", async (context) => {
    const ask = await startWorker(context, open);
    for (const [index, file] of hazards.entries()) {
      for (const target of ["wasm", CPUS[index % CPUS.length]]) {
        const answer = await compare(ask, `${file} on ${target}`, { ask: "run", program: program(file), target });
        assertAsOnCommandLine(answer, file, target);
      }
    }
  });

  test("traps, limits, NaNs and references come out as in wasmtime", async (context) => {
    const ask = await startWorker(context, open);
    for (const file of filesIn("test/engine", /\.wat$/)) {
      for (const [, name] of program(file).text.matchAll(/\(export "(\w+)"/g)) {
        // Only unoptimised code is sure to hold each operator as it is written.
        const settings = { "opt.enabled": "false", "limit.fuel": name === "spin" ? "100000" : "100000000" };
        const { metrics } = await compare(ask, name, { ask: "run", program: program(file, name), settings });
        assert.equal(typeof metrics?.fuel, "number", name);
      }
    }
  });

  test("so do binary modules, other settings and the views inside a compilation", async (context) => {
    const ask = await startWorker(context, open);
    const [ruby, wasm] = [`${TESTS}/ruby/cases/nested_blocks.rb`, `${TESTS}/wasm/modern/throwing.wasm`].map((file) =>
      program(file),
    );
    const requests = [
      { ask: "run", program: wasm },
      { ask: "point", program: program(`${TESTS}/wasm/modern/vectorised.wasm`), target: "z14" },
      { ask: "run", program: ruby, settings: { "inline.rule": "calls > 30 && size < 20", "fuel.model": "wasmtime" } },
      { ask: "reference", program: ruby },
      { ask: "tree", program: ruby },
      { ask: "tree", program: wasm, target: "zen5" },
      { ask: { unit: 0 }, program: ruby },
    ];
    for (const [index, request] of requests.entries()) {
      assert.equal((await compare(ask, `request ${index}`, request)).problem ?? null, null);
    }
  });

  test("a limit of the browser's ends in plain words, and the next request is answered", async (context) => {
    const ask = await startWorker(context, open);
    const limits = [
      ['(func $main (export "main") (call $main))', /calls nest more deeply than this browser allows/],
      [
        '(table 0 funcref) (func (export "main") (drop (table.grow (ref.null func) (i32.const 10_000_001))))',
        /at most 10000000 entries/,
      ],
      [`${"(memory 1)".repeat(20)} (func (export "main"))`, /no more memory for the program/],
      [
        '(func (export "main") (drop (i8x16.relaxed_swizzle (v128.const i64x2 1 2) (v128.const i64x2 3 4))))',
        /cannot run this module exactly.*relaxed SIMD/,
      ],
    ] as const;
    for (const [text, words] of limits) {
      const limited = { name: "limit.wat", text: `(module ${text})`, invoke: "main" };
      const { problem } = await ask({ ask: "run", program: limited, settings: { "opt.enabled": "false" } });
      assert.match(problem?.text ?? "", words);
      await compare(ask, `after ${words}`, { ask: "run", program: program(hazards[0]), target: "wasm" });
    }
  });

  test("a browser that cannot switch stacks says so of a deep program", async (context) => {
    const older = 'delete WebAssembly.Suspending; importScripts("worker.js");';
    const url = await serveFiles(
      new Map<string, Uint8Array | string>([
        ...siteFiles,
        ["index.html", '<link rel="icon" href="data:,">'],
        ["older.js", older],
      ]),
    );
    const ask = await startWorker(context, open, url, "older.js");
    const { problem } = await ask({ ask: "run", program: program(`${TESTS}/ruby/cases/${DEEP_CASE}`) });
    assert.match(problem?.text ?? "", /calls nest more deeply than this browser allows/);
  });
});
