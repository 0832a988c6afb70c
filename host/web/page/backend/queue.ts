import type { Backend, Request } from "./backend.ts";

/** Hands a backend one request at a time, and drops those that nobody waits for any more. */
export class Queue {
  private last: Promise<unknown> = Promise.resolve();

  /** To stop a backend loses its warm caches, so an unwanted request has `patienceMs` from its start to end by itself. */
  constructor(
    private readonly backend: Backend,
    private readonly patienceMs: number,
  ) {}

  /** Does `task` when all earlier ones are done, unless `signal` has been aborted by then. */
  inTurn<T>(signal: AbortSignal, task: (ask: Backend["ask"]) => Promise<T>): Promise<T> {
    const done = this.last.then(() => {
      signal.throwIfAborted();
      return task((request) => this.ask(request, signal));
    });
    this.last = done.catch(() => undefined);
    return done;
  }

  private ask(request: Request, signal: AbortSignal): Promise<unknown> {
    const deadline = performance.now() + this.patienceMs;
    let timer: number | undefined;
    return new Promise((resolve, reject) => {
      const stop = () => {
        this.backend.stop();
        reject(new Error("The run was stopped."));
      };
      const stopSoon = () => (timer = setTimeout(stop, deadline - performance.now()));
      signal.addEventListener("abort", stopSoon);
      addEventListener("pagehide", stop);
      this.backend
        .ask(request)
        .finally(() => {
          signal.removeEventListener("abort", stopSoon);
          removeEventListener("pagehide", stop);
          clearTimeout(timer);
        })
        .then(resolve, reject);
    });
  }
}
