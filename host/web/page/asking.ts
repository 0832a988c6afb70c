// Hooks that give a component the answer to its question, and never that to an earlier one.

import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { Answer, Point } from "./answers.ts";
import { type Client, keyOf, type Question } from "./client.ts";
import type { Program } from "./work.ts";

/** A pause in typing or dragging this long starts a run. */
const SETTLING_MS = 150;

export interface Session {
  client: Client;
  /** Whether the student has pressed Stop. */
  isStopped: boolean;
  /** Counts a task in, or with -1 out. */
  count: (tasks: number) => void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("no session");
  return session;
}

export type Task<T> = (client: Client, signal: AbortSignal, show: (value: T) => void) => Promise<void>;

/** The latest value that `task` has shown for this `program` and `key`. When either changes, it starts again. */
export function useTask<T>(program: Program | undefined, key: string, task: Task<T>): T | undefined {
  const { client, isStopped, count } = useSession();
  const [shown, setShown] = useState<{ program: Program; key: string; value: T }>();
  useEffect(() => {
    if (!program || isStopped) return;
    const controller = new AbortController();
    const { signal } = controller;
    const start = async () => {
      await new Promise((resolve) => setTimeout(resolve, SETTLING_MS));
      signal.throwIfAborted();
      await task(client, signal, (value) => {
        setShown({ program, key, value });
      });
    };
    count(1);
    signal.addEventListener("abort", () => {
      count(-1);
    });
    start().then(
      () => {
        controller.abort();
      },
      (error: unknown) => {
        if (!signal.aborted) reportError(error);
      },
    );
    return () => {
      controller.abort();
    };
  }, [client, isStopped, program, key]);
  return shown && shown.program === program && shown.key === key ? shown.value : undefined;
}

export function useAnswer<Whole>(question: Question<Whole> | undefined): Answer<Whole> | undefined {
  const { client } = useSession();
  const asked = useTask<Answer<Whole>>(question?.program, question ? keyOf(question) : "", async (_, signal, show) => {
    if (question) show(await client.ask(question, signal, "now"));
  });
  return asked ?? (question && client.known(question));
}

/** The same for a run. It is shown at once, and again with a problem if it then fails its check. */
export function useRun<Whole extends Point>(question: Question<Whole> | undefined): Answer<Whole> | undefined {
  const answer = useAnswer(question);
  const checked = useTask<Answer<Whole>>(
    answer && question?.program,
    question ? keyOf(question) : "",
    async (client, signal, show) => {
      if (question && answer) show(await client.checked(question.program, answer, signal));
    },
  );
  return checked ?? answer;
}

/** What to say where an answer will be. */
export function useWaitingText(): string {
  return useSession().isStopped ? "Stopped. Press Run to go on." : "Measuring…";
}
