// The calls of the program, and the link from a place in it to the code that came from there.

import type { Construct, Site, Verdict } from "./answers.ts";

export const VERDICTS: Record<Verdict, string> = {
  inlined: "inlined",
  kept: "kept",
  both: "partly inlined",
  baseline: "never optimised",
};

/** A call's name on the page, which lasts from one run to the next. */
export function siteKey({ construct, span }: Site): string {
  return [...construct, span?.start].join(":");
}

export function placeOf({ span, construct }: Site): string {
  return span ? `line ${span.line}` : `byte 0x${construct[1].toString(16)}`;
}

export function calleesOf({ rulings }: Site): string {
  return [...new Set(rulings.map((ruling) => ruling.callee))].join(", ");
}

/** What the student last pointed at. */
export interface Focus {
  /** The lines of the program to highlight, the innermost first. */
  lines: number[];
  /** Without one, all of the first line is meant. */
  construct?: Construct;
}

export function focusOnSite({ construct, span }: Site): Focus {
  return { lines: span ? [span.line] : [], construct };
}

export function focusOnChain(chain: Construct[]): Focus {
  return { lines: chain.map(([line]) => line), construct: chain.at(0) };
}

/** Whether code with this chain came from the focus, be it through other inlined calls. */
export function isLinked(focus: Focus | undefined, chain: Construct[]): boolean {
  if (!focus) return false;
  const { construct, lines } = focus;
  return chain.some(([line, start, end]) =>
    construct ? start === construct[1] && end === construct[2] : line === lines[0],
  );
}

/** What each view needs to take part in the link. */
export interface Link {
  focus: Focus | undefined;
  point: (focus: Focus) => void;
}
