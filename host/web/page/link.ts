// Work as the part of a link that follows `#`. Anyone can make a link, so what comes out of one is checked.

import { deflateSync, Inflate, strToU8 } from "fflate";
import { fromBase64, toBase64 } from "./files.ts";
import type { Setting, Work } from "./work.ts";

/** The number is the version of the form. */
const PREFIX = "#work1=";
/** Browsers refuse an address of about a million characters. */
const LONGEST_ADDRESS = 500_000;
const MOST_UNPACKED_BYTES = 1 << 20;
/** A piece of this size unpacks to about a mebibyte at most. */
const PIECE_BYTES = 1024;
const MOST_PARAMETERS = 200;

const TOO_LARGE = "This link is larger than this page takes.";
const BROKEN = "This link is incomplete, or is from a later inlab.";

/** `undefined` if the work is too large for a link. */
export function hashOf(work: Work): string | undefined {
  const bytes = strToU8(JSON.stringify(work));
  if (bytes.length > MOST_UNPACKED_BYTES) return undefined;
  const hash = PREFIX + toBase64(deflateSync(bytes));
  return hash.length <= LONGEST_ADDRESS ? hash : undefined;
}

/** The work, or else why the link is refused. */
export function workOfHash(hash: string): Work | string {
  if (hash.length > LONGEST_ADDRESS) return TOO_LARGE;
  if (!hash.startsWith(PREFIX)) return BROKEN;
  try {
    const text = unpacked(fromBase64(decodeURIComponent(hash.slice(PREFIX.length))));
    if (text === undefined) return TOO_LARGE;
    const work: unknown = JSON.parse(text);
    return isWork(work) ? work : BROKEN;
  } catch {
    return BROKEN;
  }
}

/** It goes piece by piece, so that it can give up as soon as the limit is passed. */
function unpacked(packed: Uint8Array): string | undefined {
  const decoder = new TextDecoder();
  let [text, length] = ["", 0];
  const inflate = new Inflate((bytes) => {
    text += decoder.decode(bytes, { stream: true });
    length += bytes.length;
  });
  for (let start = 0; start < packed.length; start += PIECE_BYTES) {
    inflate.push(packed.subarray(start, start + PIECE_BYTES), start + PIECE_BYTES >= packed.length);
    if (length > MOST_UNPACKED_BYTES) return undefined;
  }
  return text;
}

function areTexts(values: unknown[]): boolean {
  return values.every((value) => typeof value === "string");
}

function isSetting(setting: Partial<Setting> | undefined): boolean {
  if (!setting?.parameters || !Array.isArray(setting.forced)) return false;
  const areForcings = setting.forced.every((forcing: { endings?: unknown } | null) => Array.isArray(forcing?.endings));
  const values = Object.values(setting.parameters);
  return areForcings && values.length <= MOST_PARAMETERS && areTexts([setting.target, ...values]);
}

export function isWork(value: unknown): value is Work {
  const { program, setting, other, tab, lab } = (value ?? {}) as Partial<Work>;
  return (
    areTexts([program?.name, program?.text, program?.invoke, program?.args, tab, lab]) &&
    isSetting(setting) &&
    isSetting(other)
  );
}
