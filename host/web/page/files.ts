// Programs that are opened from a file or dropped on the page.

import { strFromU8, strToU8 } from "fflate";
import { isBinary, languageOf, newWork, type Work } from "./work.ts";

export const LANGUAGES = { rb: "Ruby", wat: "Wasm text", ir: "inlab's IR" };
export const EXTENSIONS = [...Object.keys(LANGUAGES), "wasm"].map((language) => `.${language}`);
/** The handler has the same limits. These spare the page from reading a file that it would refuse. */
const MOST_KIB = { text: 256, binary: 4096 };

export function toBase64(bytes: Uint8Array): string {
  return btoa(strFromU8(bytes, true));
}

export function fromBase64(text: string): Uint8Array {
  return strToU8(atob(text), true);
}

export async function workOfFile(file: File): Promise<Work> {
  const { name } = file;
  if (!EXTENSIONS.includes(`.${languageOf(file)}`))
    throw new Error(`Its name must end in one of ${EXTENSIONS.join(", ")}.`);
  const limit = isBinary(file) ? MOST_KIB.binary : MOST_KIB.text;
  if (file.size > limit * 1024) throw new Error(`It is larger than the ${limit} KiB that this page takes.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (isBinary(file)) return newWork({ name, text: toBase64(bytes) });
  const text = new TextDecoder().decode(bytes);
  if (text.includes("\uFFFD")) throw new Error("It is not text in UTF-8.");
  // The editor has one kind of line break, and places must mean the same to it and to inlab.
  return newWork({ name, text: text.replace(/\r\n?/g, "\n") });
}
