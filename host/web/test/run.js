// Runs the test files that are named. Node.js 20 cannot read TypeScript, so they are bundled first.

import { spawnSync } from "node:child_process";
import { basename } from "node:path";
import process from "node:process";
import { build } from "esbuild";

const words = process.argv.slice(2);
const [files, options] = [words.filter((word) => !word.startsWith("-")), words.filter((word) => word.startsWith("-"))];
await build({
  entryPoints: files,
  outdir: "out",
  entryNames: "[name]",
  bundle: true,
  platform: "node",
  format: "esm",
  packages: "external",
  sourcemap: "inline",
});
const bundles = files.map((file) => `out/${basename(file, ".ts")}.js`);
const command = ["--enable-source-maps", "--test", "--test-reporter=spec", ...options, ...bundles];
process.exitCode = spawnSync(process.execPath, command, { stdio: "inherit" }).status ?? 1;
