// Further stacks for a program that is too deep for one. See engine/browser/rewrite/body/stacks.rs in the runtime.

export type WasmFunction = (...args: unknown[]) => unknown;

/** JavaScript Promise Integration, which not every browser has. */
const jspi = WebAssembly as unknown as {
  Suspending?: new (wait: (...args: never[]) => Promise<unknown>) => WasmFunction;
  promising: (exported: unknown) => (...args: unknown[]) => Promise<unknown>;
  Exception: new () => object;
};

/** Each holds some hundreds of Ruby's calls, or about 2,000 of a small Wasm function. */
const MOST_STACKS = 512;

export const canSuspend = jspi.Suspending !== undefined;

/** Makes an import that waits for `wait`. It may be called only on a stack that `onNewStack` has made. */
export function suspending(wait: (...args: never[]) => Promise<unknown>): WasmFunction {
  return jspi.Suspending ? new jspi.Suspending(wait) : () => undefined;
}

export function onNewStack(exported: unknown, args: unknown[]): Promise<unknown> {
  return jspi.promising(exported)(...args);
}

export function isWasmException(error: unknown): boolean {
  return error instanceof jspi.Exception;
}

/** Whether a stack has run out, in the words of Chromium and Safari or of Firefox. */
export function isOverflow(error: unknown): boolean {
  return error instanceof Error && /call stack|too much recursion/i.test(error.message);
}

/** The stacks of the one deep call that is under way. */
export class Stacks {
  private count = 0;
  private abandon: (error: unknown) => void = () => undefined;

  call(exported: unknown, args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.count = 0;
      this.abandon = reject;
      onNewStack(exported, args).then(resolve, reject);
    });
  }

  /** Goes on with a call on a new stack. */
  async move(exported: unknown, args: unknown[]): Promise<unknown> {
    // The caller's stack is put aside first.
    await Promise.resolve();
    try {
      if (++this.count > MOST_STACKS) throw new RangeError("the call stacks are used up");
      return await onNewStack(exported, args);
    } catch (error) {
      if (isWasmException(error)) throw error;
      // The program could catch a trap that came back as a rejection, so the stacks beneath never wake up.
      this.abandon(error);
      return await new Promise(() => undefined);
    } finally {
      this.count--;
    }
  }
}
