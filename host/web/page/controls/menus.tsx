// The ways to get another program, and to send this one.

import { useEffect } from "preact/hooks";
import type { Desk } from "../address.ts";
import { EXTENSIONS, workOfFile } from "../files.ts";
import { type Entry, EXAMPLES, LABS } from "../library.ts";
import { hashOf } from "../link.ts";

export function Menus({ desk }: { desk: Desk }) {
  const openFile = (file: File | null | undefined) => {
    if (file)
      workOfFile(file).then(desk.open, (error: unknown) => {
        desk.tell(`${file.name} was not opened. ${(error as Error).message}`);
      });
  };
  useEffect(() => {
    const take = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") openFile(event.dataTransfer.files.item(0));
    };
    const listening = new AbortController();
    for (const type of ["dragover", "drop"] as const) addEventListener(type, take, { signal: listening.signal });
    return () => {
      listening.abort();
    };
  });
  return (
    <nav class="bar" aria-label="Programs">
      <Menu title="Examples" entries={EXAMPLES} desk={desk} />
      <Menu title="Labs" entries={LABS} desk={desk} />
      <label class="button">
        Open a file
        <input
          type="file"
          class="unseen"
          accept={EXTENSIONS.join()}
          onChange={({ currentTarget }) => {
            openFile(currentTarget.files?.item(0));
            currentTarget.value = "";
          }}
        />
      </label>
      <button onClick={() => void copyLink(desk)}>Copy link</button>
    </nav>
  );
}

/** Buttons and not a list of options, where an arrow key would already choose. */
function Menu({ title, entries, desk }: { title: string; entries: Entry[]; desk: Desk }) {
  return (
    <>
      <button popoverTarget={title}>{title} ▾</button>
      <div id={title} class="menu" popover="auto">
        {entries.map(({ name, title: own, work }) => (
          <button
            key={name}
            popoverTarget={title}
            popoverTargetAction="hide"
            onClick={() => {
              desk.open(work);
            }}
          >
            {own}
          </button>
        ))}
      </div>
    </>
  );
}

async function copyLink({ work, tell }: Desk) {
  const hash = hashOf(work);
  try {
    if (hash) await navigator.clipboard.writeText(new URL(hash, location.href).href);
    tell(
      hash
        ? "The link is copied. It holds the program and both settings."
        : "This program is too large for a link. Send its file instead.",
    );
  } catch {
    tell("The browser would not copy the link. Copy this page's address instead.");
  }
}
