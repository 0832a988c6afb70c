// What the two halves of the page share.

import { useRef, useState } from "preact/hooks";
import type { Desk } from "./address.ts";
import type { Answer, Description, Run, Site, Span } from "./answers.ts";
import { useRun } from "./asking.ts";
import { runOf } from "./client.ts";
import { type Focus, focusOnSite, type Link, siteKey } from "./sites.ts";
import { type Program, type Setting, THRESHOLD, type Work } from "./work.ts";

export interface Scene {
  desk: Desk;
  description: Description | undefined;
  /** For a stored page, the work that it came with. */
  fixed: Work | undefined;
  /** The run of the work as it stands. */
  run: Answer<Run> | undefined;
  /** That or, until it has come, the one before it, which is then shown as stale. */
  latest: Answer<Run> | undefined;
  /** Whether `latest` is of this very program. */
  hasRun: boolean;
  /** `undefined` until a run has told the default. */
  threshold: number | undefined;
  stops: number[];
  link: Link;
  /** The key of the chosen call. */
  chosen: string;
  choose: (site: Site) => void;
  revealed: Span | undefined;
  reveal: (span: Span) => void;
  changeSetting: (setting: Setting) => void;
}

export function useScene(desk: Desk, description: Description | undefined, fixed: Work | undefined): Scene {
  const { program, setting } = desk.work;
  const run = useRun(runOf(program, setting));
  const last = useRef<{ run?: Answer<Run>; program?: Program; threshold?: string }>({});
  if (run) last.current = { run, program, threshold: run.settings?.[THRESHOLD] ?? last.current.threshold };
  const threshold = [setting.parameters[THRESHOLD], last.current.threshold]
    .filter((text) => /^\d{1,9}$/.test(text ?? ""))
    .map(Number)
    .at(0);

  // Places mean nothing in another text.
  const [pointed, setPointed] = useState<{ text: string; focus?: Focus; chosen?: string; revealed?: Span }>({
    text: "",
  });
  const { focus, chosen = "", revealed } = pointed.text === program.text ? pointed : {};
  const point = (change: Partial<typeof pointed>) => {
    setPointed((old) => ({ ...(old.text === program.text && old), text: program.text, ...change }));
  };
  return {
    ...{ desk, description, fixed, run, threshold, chosen, revealed },
    latest: last.current.run,
    hasRun: last.current.program === program,
    stops: [...new Set([...(description?.thresholds ?? []), threshold ?? 1])].sort((a, b) => a - b),
    link: {
      focus,
      point: (next) => {
        point({ focus: next });
      },
    },
    choose: (site) => {
      point({ chosen: siteKey(site), focus: focusOnSite(site) });
    },
    reveal: (span) => {
      point({ revealed: { ...span } });
    },
    changeSetting: (next) => {
      desk.change((work) => ({ ...work, setting: next }));
    },
  };
}
