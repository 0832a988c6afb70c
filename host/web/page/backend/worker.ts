import type { Backend } from "./backend.ts";

const NO_WORKER = "inlab did not start. This page needs the files beside it, and must come from a web server.";

/** The playground's inlab, which is started when it is first asked. */
export function workerBackend(): Backend {
  let worker: Worker | undefined;
  const stop = () => {
    worker?.terminate();
    worker = undefined;
  };
  const ask: Backend["ask"] = (request) =>
    new Promise((resolve, reject) => {
      if (location.protocol === "file:") throw new Error(NO_WORKER);
      worker ??= new Worker("worker.js");
      worker.onmessage = ({ data }: MessageEvent<string>) => {
        resolve(JSON.parse(data));
      };
      worker.onerror = () => {
        stop();
        reject(new Error(NO_WORKER));
      };
      worker.postMessage(JSON.stringify(request));
    });
  return { ask, stop };
}
