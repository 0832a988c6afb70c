// One instance of inlab's Wasm module. Its other half is src/lib.rs.

import { Engine, type Host } from "./engine.ts";
import { Memory } from "./memory.ts";
import { onNewStack } from "./stacks.ts";

interface Exports {
  memory: WebAssembly.Memory;
  answer: (length: number) => void;
  serve: (id: number, count: number) => number;
  trap: () => void;
  tidy: () => void;
  _initialize?: () => void;
}

/** WASI's numbers for how a call went. */
const SUCCESS = 0;
const NOT_SUPPORTED = 52;

/** After anything that it throws, an instance must not be used again. */
export class Inlab implements Host {
  readonly memory: Memory;
  readonly serve: Exports["serve"];
  readonly trap: Exports["trap"];
  /** Does now what the next request would have to wait for. */
  readonly tidy: Exports["tidy"];
  isDeep = false;
  /** What inlab has written to its own standard error, which is why it panicked. */
  lastWords = "";
  private readonly exports: Exports;
  private request = new Uint8Array();
  private response = "";

  constructor(module: WebAssembly.Module) {
    const page = {
      read_request: (buffer: number) => {
        this.memory.bytes(buffer, this.request.length).set(this.request);
      },
      respond: (answer: number, length: number) => {
        this.response = this.memory.text(answer, length);
      },
    };
    const imports = { page, engine: new Engine(this).imports, wasi_snapshot_preview1: this.wasi() };
    this.exports = new WebAssembly.Instance(module, imports).exports as unknown as Exports;
    this.memory = new Memory(this.exports.memory);
    this.serve = this.exports.serve;
    this.trap = this.exports.trap;
    this.tidy = this.exports.tidy;
    this.exports._initialize?.();
  }

  /** If the request `isDeep`, its program may use many stacks, which is slower. */
  async answer(request: string, isDeep: boolean): Promise<string> {
    this.request = new TextEncoder().encode(request);
    this.isDeep = isDeep;
    if (isDeep) await onNewStack(this.exports.answer, [this.request.length]);
    else this.exports.answer(this.request.length);
    return this.response;
  }

  /** The little that Rust's and C's libraries ask of a system. A program's WASI is inlab's own, and never gets here. */
  private wasi(): WebAssembly.ModuleImports {
    const known: WebAssembly.ModuleImports = {
      environ_sizes_get: (count: number, size: number) => {
        for (const address of [count, size]) this.memory.bytes(address, 4).fill(0);
        return SUCCESS;
      },
      random_get: (buffer: number, length: number) => {
        this.memory.bytes(buffer, length).set(crypto.getRandomValues(new Uint8Array(length)));
        return SUCCESS;
      },
      clock_time_get: (_clock: number, _precision: bigint, time: number) => {
        const milliseconds = performance.timeOrigin + performance.now();
        this.memory.view.setBigUint64(time >>> 0, BigInt(Math.round(milliseconds * 1e6)), true);
        return SUCCESS;
      },
      // A write may be short, so it takes only the first of its buffers that is not empty.
      fd_write: (_descriptor: number, buffers: number, count: number, written: number) => {
        let first = buffers;
        while (this.memory.word(first + 4) === 0 && first < buffers + 8 * (count - 1)) first += 8;
        const length = this.memory.word(first + 4);
        this.lastWords += this.memory.text(this.memory.word(first), length);
        this.memory.view.setUint32(written >>> 0, length, true);
        return SUCCESS;
      },
    };
    return new Proxy(known, { get: (_, name: string) => known[name] ?? (() => NOT_SUPPORTED) });
  }
}
