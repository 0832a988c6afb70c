// The browser's WebAssembly, for inlab's engine. Its other half is engine/browser/script.rs in the runtime.

import type { Memory } from "./memory.ts";
import { isOverflow, isWasmException, Stacks, suspending, type WasmFunction } from "./stacks.ts";
import { load, signature, store } from "./values.ts";

/** What the engine needs of inlab's instance. */
export interface Host {
  readonly memory: Memory;
  /** Whether calls move on to further stacks. */
  readonly isDeep: boolean;
  /** Serves a host function, and says whether the code that called it may go on. */
  serve(id: number, count: number): number;
  trap(): void;
}

const FAILED = 0;
const DONE = 1;

export class Engine {
  /** The objects that inlab holds, by their handles. */
  private readonly objects = new Map<number, unknown>();
  private lastHandle = 0;
  private readonly stacks = new Stacks();
  /** Why the last function failed. */
  private message = "";
  /** What has torn through inlab's own frames, after which nothing of this instance can be trusted. */
  private fatal: unknown;

  constructor(private readonly host: Host) {}

  readonly imports = {
    compile: (wasm: number, length: number) =>
      this.attempt(() => this.hold(new WebAssembly.Module(this.host.memory.copy(wasm, length)))),
    host_function: (id: number, types: number, length: number, values: number) =>
      this.hold(this.hostFunction(id, this.host.memory.text(types, length), values >>> 0)),
    constant: (letter: number, bits: bigint) =>
      this.hold(String.fromCharCode(letter) === "I" ? bits : Number(BigInt.asIntN(32, bits))),
    instantiate: (module: number, imports: number, count: number) =>
      this.attempt(() => this.hold(this.instantiate(module, imports, count))),
    export: (instance: number, place: number) => this.hold((this.objects.get(instance) as WebAssembly.Exports)[place]),
    call: (callee: number, types: number, length: number, values: number) =>
      this.attempt(() => {
        const { args, finish } = this.exchange(types, length, values >>> 0);
        return finish((this.objects.get(callee) as WasmFunction)(...args));
      }),
    call_deeply: suspending((callee: number, types: number, length: number, values: number) => {
      const { args, finish } = this.exchange(types, length, values >>> 0);
      return this.stacks.call(this.objects.get(callee), args).then(finish, (error: unknown) => this.fail(error));
    }),
    set_entry: (table: number, index: number, entry: number) =>
      this.attempt(() => {
        (this.objects.get(table) as WebAssembly.Table).set(index, this.objects.get(entry));
        return DONE;
      }),
    release: (handle: number) => this.objects.delete(handle),
    message: (buffer: number, capacity: number) => {
      const bytes = new TextEncoder().encode(this.message).subarray(0, capacity);
      this.host.memory.bytes(buffer, capacity).set(bytes);
      return bytes.length;
    },
    is_deep: () => this.host.isDeep,
  };

  private hold(object: unknown): number {
    this.objects.set(++this.lastHandle, object);
    return this.lastHandle;
  }

  private attempt(work: () => number): number {
    try {
      return work();
    } catch (error) {
      return this.fail(error);
    }
  }

  /** Where a stack ends depends on the browser, so that ends the whole request and is never a run's result. */
  private fail(error: unknown): number {
    if (this.fatal !== undefined || isOverflow(error)) throw this.fatal ?? error;
    if (isWasmException(error)) this.message = "trap: uncaught exception";
    else this.message = error instanceof WebAssembly.RuntimeError ? `trap: ${error.message}` : String(error);
    return FAILED;
  }

  private instantiate(module: number, imports: number, count: number): WebAssembly.Exports {
    const { memory } = this.host;
    const given = Array.from({ length: count }, (_, index) => this.objects.get(memory.word(imports + 4 * index)));
    const move = (name: string) => suspending((...args) => this.stacks.move(exports[name], args));
    const moved = new Proxy({}, { get: (_, name: string) => move(name) });
    const all = { given, moved, inlab: { memory: memory.wasm } } as unknown as WebAssembly.Imports;
    const { exports } = new WebAssembly.Instance(this.objects.get(module) as WebAssembly.Module, all);
    return exports;
  }

  /** The arguments that lie at `values`, and a function that puts the results in their place. */
  private exchange(types: number, length: number, values: number) {
    const { memory } = this.host;
    const { params, results } = signature(memory.text(types, length));
    const args = Array.from(params, (letter, index) => load(memory.view, values + 8 * index, letter));
    const finish = (result: unknown) => {
      const all = results.length > 1 ? (result as unknown[]) : [result];
      for (const [index, letter] of Array.from(results).entries()) {
        store(memory.view, values + 8 * index, letter, all[index]);
      }
      return DONE;
    };
    return { args, finish };
  }

  private hostFunction(id: number, types: string, values: number): WasmFunction {
    const { params, results } = signature(types);
    const { host } = this;
    return (...args) => {
      let goesOn = 0;
      try {
        const { view } = host.memory;
        for (let index = 0; index < args.length; index++) {
          store(view, values + 8 * index, params.charAt(index), args[index]);
        }
        goesOn = host.serve(id, args.length);
      } catch (error) {
        this.fatal ??= error;
      }
      if (!goesOn) host.trap();
      if (results.length <= 1) return load(host.memory.view, values, results);
      return Array.from(results, (letter) => load(host.memory.view, values, letter));
    };
  }
}
