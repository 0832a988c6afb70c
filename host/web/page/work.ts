// All that a student has made or chosen. It is never changed in place, so that an answer can belong to one object.

import type { Ending } from "./answers.ts";

export interface Program {
  /** Its extension gives the language. */
  name: string;
  /** For a binary module, its bytes in Base64. */
  text: string;
  invoke: string;
  /** Separated by blanks. */
  args: string;
}

export interface Forcing {
  /** The call, as `siteKey` names it. */
  site: string;
  endings: Ending[];
  inline: boolean;
}

export interface Setting {
  target: string;
  /** Only those that the student has set, since a policy chooses some of the others. An empty one is not set. */
  parameters: Record<string, string>;
  forced: Forcing[];
}

export interface Work {
  program: Program;
  setting: Setting;
  /** The setting to compare it with. */
  other: Setting;
  tab: string;
  /** The lab that is open, by the name of its file. */
  lab: string;
}

export const THRESHOLD = "inline.threshold";
export const POLICY = "inline.policy";
export const RULE = "inline.rule";

export function newWork(program: Pick<Program, "name" | "text"> & Partial<Program>): Work {
  const setting = { target: "wasm", parameters: {}, forced: [] };
  return {
    program: { invoke: "", args: "", ...program },
    setting,
    other: { ...setting, parameters: { [POLICY]: "none" } },
    tab: "Curves",
    lab: "",
  };
}

/** A forced call is named by its number in its function, which an edit may change. */
export function edited(work: Work, change: Partial<Program>): Work {
  return {
    ...work,
    program: { ...work.program, ...change },
    setting: unforced(work.setting),
    other: unforced(work.other),
  };
}

export function unforced(setting: Setting): Setting {
  return { ...setting, forced: [] };
}

/** `undefined` takes a parameter away. */
export function withParameters(setting: Setting, changes: Record<string, string | undefined>): Setting {
  const entries = Object.entries({ ...setting.parameters, ...changes });
  return {
    ...setting,
    parameters: Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== undefined)),
  };
}

export function languageOf({ name }: Pick<Program, "name">): string {
  return name.slice(name.lastIndexOf(".") + 1).toLowerCase();
}

export function isBinary(program: Pick<Program, "name">): boolean {
  return languageOf(program) === "wasm";
}
