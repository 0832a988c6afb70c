// Keeps the work in the page's address, so that it outlives a reload and can be sent as a link.

import { useEffect, useState } from "preact/hooks";
import { FIRST_WORK, workNamed } from "./library.ts";
import { hashOf, isWork, workOfHash } from "./link.ts";
import type { Work } from "./work.ts";

/** Browsers refuse to change the address many times in a second. */
const SAVING_DELAY_MS = 100;

/** The work, and a word on how it came to be there. */
export interface Opened {
  work: Work;
  notice?: string;
  /** Whether it took the place of other work, which Back returns to. */
  canUndo?: boolean;
}

export interface Desk extends Opened {
  change: (change: (work: Work) => Work) => void;
  open: (work: Work) => void;
  tell: (notice: string) => void;
}

/** The history's own entry holds work of any size. */
function save(work: Work, method: "pushState" | "replaceState") {
  history[method](work, "", hashOf(work) ?? "#too-large-for-a-link");
}

function load(): Opened {
  const saved: unknown = history.state;
  if (isWork(saved)) return { work: saved };
  if (location.hash.length <= 1) return { work: FIRST_WORK };
  const work = workNamed(location.hash.slice(1)) ?? workOfHash(location.hash);
  if (typeof work !== "string") return { work };
  return { work: FIRST_WORK, notice: `${work} Here is the first example instead.` };
}

/** The work on the page. That of a stored page is `fixed`: it comes with the page, and leaves the address alone. */
export function useDesk(fixed: Work | undefined): Desk {
  const [opened, setOpened] = useState<Opened & { isChanged?: boolean }>(() => (fixed ? { work: fixed } : load()));
  useEffect(() => {
    if (fixed) return;
    const reload = () => {
      setOpened(load());
    };
    addEventListener("popstate", reload);
    return () => {
      removeEventListener("popstate", reload);
    };
  }, [fixed]);
  useEffect(() => {
    if (fixed || !opened.isChanged) return;
    const timer = setTimeout(() => {
      save(opened.work, "replaceState");
    }, SAVING_DELAY_MS);
    return () => {
      clearTimeout(timer);
    };
  }, [fixed, opened]);
  return {
    ...opened,
    change: (change) => {
      setOpened((old) => ({ work: change(old.work), canUndo: old.canUndo, isChanged: true }));
    },
    open: (work) => {
      save(opened.work, "replaceState");
      save(work, "pushState");
      setOpened({ work, notice: `Opened ${work.program.name}.`, canUndo: true });
    },
    tell: (notice) => {
      setOpened((old) => ({ ...old, notice, canUndo: false }));
    },
  };
}
