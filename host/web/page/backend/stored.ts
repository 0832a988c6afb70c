import type { Description } from "../answers.ts";
import { THRESHOLD } from "../work.ts";
import type { Backend, Request } from "./backend.ts";

/** What `inlab explore` puts in the page. */
export interface Stored {
  backend: "stored";
  program: { name: string; text: string };
  target: string;
  threshold: number;
  description: Description;
  answers: Record<string, unknown>;
}

export function storedBackend(stored: Stored): Backend {
  const find = ({ ask, target, settings }: Request) => {
    if (ask === "describe") return stored.description;
    const kind = typeof ask === "string" ? ask : Object.entries(ask).flat().join("");
    const key = [kind, target, settings?.[THRESHOLD] ?? stored.threshold].join(" ");
    return stored.answers[key] ?? { problem: { text: "This page has no stored answer to that." } };
  };
  return { ask: (request) => Promise.resolve(find(request)), stop: () => undefined };
}
