import { Note } from "./parts.tsx";

/** `html` is made from the project's own docs when the page is built. */
export function Lab({ html, tryCommand }: { html: string; tryCommand: (command: string) => void }) {
  const click = ({ target }: MouseEvent) => {
    if (target instanceof HTMLElement && target.dataset.command) tryCommand(target.dataset.command);
  };
  return (
    <>
      <Note>
        <strong>Try</strong> gives this page the settings of a command. Calls and Tree show what <code>explain</code>{" "}
        prints, Graph and Code what <code>emit</code> does, and Warm-up the log. Curves is a sweep of the threshold;
        other sweeps and searches need the command line.
      </Note>
      <div class="prose" onClick={click} dangerouslySetInnerHTML={{ __html: html }} />
    </>
  );
}
