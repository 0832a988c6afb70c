// The command line, which INLAB names, in a folder of its own.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const INLAB = resolve(process.env.INLAB ?? "../../target/debug/inlab");

export const folder = mkdtempSync(join(tmpdir(), "inlab-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export function write(name: string, contents: string | Uint8Array): string {
  writeFileSync(join(folder, name), contents);
  return join(folder, name);
}

export function inlab(...words: string[]): string {
  return execFileSync(INLAB, words, { cwd: folder, encoding: "utf8", stdio: "pipe" });
}

/** Starts `inlab serve`, which lasts as long as the tests do, and gives its address. */
export async function serve(): Promise<string> {
  const server = spawn(INLAB, ["serve", "--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => server.kill());
  const line = String(await once(server.stdout, "data"));
  server.stdout.destroy();
  server.unref();
  return /http:\S+/.exec(line)?.[0] ?? line;
}
