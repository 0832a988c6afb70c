// The playground's worker. Each message is a request as `inlab serve` takes it, and gets one answer, in order.

import { Inlab } from "./inlab.ts";
import { canSuspend, isOverflow } from "./stacks.ts";

const TOO_DEEP =
  "The program's calls nest more deeply than this browser allows. " +
  "Look for recursion that never ends, or use inlab's command line, which allows more.";
const NO_ROOM =
  "This browser has no more memory for the program: it and inlab must fit in 4 GiB together. " +
  "inlab's command line has no such limit.";

const module = download();
// A failure is told in the answer to each request.
module.catch(() => undefined);
let inlab: Inlab | undefined;
let queue = Promise.resolve();

onmessage = ({ data }: MessageEvent<string>) => {
  queue = queue.then(async () => {
    postMessage(await answer(data, false).catch((error: unknown) => problem(`inlab did not start: ${String(error)}`)));
    inlab?.tidy();
  });
};

/** The module is stored compressed, since a plain file server would send it as it is. Some servers unpack it. */
async function download(): Promise<WebAssembly.Module> {
  const response = await fetch("inlab.wasm.gz");
  if (!response.ok) throw new Error(`the server gave status ${String(response.status)} for inlab.wasm.gz`);
  const file = await response.blob();
  const isPacked = new Uint8Array(await file.slice(0, 1).arrayBuffer())[0] !== 0;
  const wasm = isPacked ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file;
  return WebAssembly.compileStreaming(new Response(wasm, { headers: { "Content-Type": "application/wasm" } }));
}

async function answer(request: string, isDeep: boolean): Promise<string> {
  const isFresh = !inlab;
  const instance = (inlab ??= new Inlab(await module));
  try {
    return await instance.answer(request, isDeep);
  } catch (error) {
    inlab = undefined;
    if (isOverflow(error) && canSuspend && !isDeep) return answer(request, true);
    if (isOverflow(error)) return problem(TOO_DEEP);
    // Wasm's memory never shrinks, so earlier requests may have taken the room.
    if (instance.lastWords.includes("memory allocation")) return isFresh ? problem(NO_ROOM) : answer(request, isDeep);
    return problem(`inlab failed, which is a bug: ${instance.lastWords.trim() || String(error)}`);
  }
}

function problem(text: string): string {
  return JSON.stringify({ problem: { text } });
}
