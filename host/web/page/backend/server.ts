import type { Backend } from "./backend.ts";

/** `inlab serve`. */
export function serverBackend(): Backend {
  let name = "";
  return {
    async ask(request) {
      name = crypto.randomUUID();
      const response = await fetch(`answer?${name}`, { method: "POST", body: JSON.stringify(request) }).catch(() => {
        throw new Error("The server does not answer. Is inlab serve still running?");
      });
      if (!response.ok) throw new Error(`The server gave no answer: ${await response.text()}.`);
      return response.json() as Promise<unknown>;
    },
    stop() {
      // A server that has gone has nothing to stop.
      fetch(`stop?${name}`, { method: "POST", keepalive: true }).catch(() => undefined);
    },
  };
}
