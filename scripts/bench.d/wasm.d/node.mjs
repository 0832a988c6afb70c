// Runs modules in the turns that engines.py gives, and prints the CPU seconds of each run.
import { openSync, readFileSync } from "node:fs";
import { devNull } from "node:os";
import { basename } from "node:path";
import { WASI } from "node:wasi";

const { task, modules, turns } = JSON.parse(process.argv[2]);
const nowhere = openSync(devNull, "r+");

function now() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

function run(module) {
  const wasi = new WASI({
    version: "preview1",
    args: [basename(task.file), ...task.args],
    preopens: task.dir ? { ".": task.dir } : {},
    stdin: nowhere,
    stdout: nowhere,
    stderr: nowhere,
    returnOnExit: true,
  });
  let marked = 0;
  let seed = 1;
  const instance = new WebAssembly.Instance(module, {
    bench: { start: () => (marked -= now()), end: () => (marked += now()) },
    wasi_snapshot_preview1: {
      ...wasi.wasiImport,
      // The same in every run, since a program may draw the size of its work.
      random_get(address, length) {
        const bytes = new Uint8Array(instance.exports.memory.buffer, address, length);
        bytes.forEach((_, index) => (bytes[index] = seed = (seed * 48271) % 2147483647));
        return 0;
      },
    },
  });
  const start = now();
  const status = wasi.start(instance);
  if (status) throw new Error(`${task.file} ended with status ${status}`);
  return marked || now() - start;
}

const compiled = {};
const times = {};
for (const [tool, file] of Object.entries(modules)) {
  compiled[tool] = new WebAssembly.Module(readFileSync(file));
  run(compiled[tool]);
  times[tool] = [];
}
for (const tool of turns) times[tool].push(run(compiled[tool]));
console.log(JSON.stringify(times));
