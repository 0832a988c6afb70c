// Who answers the page: a server, a worker, or the answers that are stored in it.

import type { Ending } from "../answers.ts";

export type Ask = "describe" | "run" | "point" | "reference" | "tree" | { unit: number } | { check: [string, string] };

export interface Request {
  ask: Ask;
  program?: { name: string; text: string; invoke: string; args: string[] };
  target?: string;
  settings?: Record<string, string>;
  forced?: [Ending, boolean][];
}

/** It is asked one thing at a time. */
export interface Backend {
  ask: (request: Request) => Promise<unknown>;
  /** Ends the work on the request at hand, whose promise may then never settle. */
  stop: () => void;
}
