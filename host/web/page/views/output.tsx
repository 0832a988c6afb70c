import type { Printed, Run } from "../answers.ts";
import { exact } from "../format.ts";
import { Note } from "./parts.tsx";

export function Output({ run: { stdout, stderr, exit_code } }: { run: Partial<Run> }) {
  return (
    <section id="output" aria-label="Output">
      {stdout && <Stream name="Output" printed={stdout} />}
      {stderr && <Stream name="Error output" printed={stderr} />}
      {Boolean(exit_code) && <Note>The program ended with exit code {exit_code}.</Note>}
    </section>
  );
}

function Stream({ name, printed: { text, shown, bytes } }: { name: string; printed: Printed }) {
  if (bytes === 0) return null;
  return (
    <>
      <h2>
        {name}{" "}
        {shown < bytes && (
          <span class="note cut">
            (the first {exact(shown)} of {exact(bytes)} bytes)
          </span>
        )}
      </h2>
      <pre class="code scroller" tabIndex={0} role="group" aria-label={name}>
        {text}
      </pre>
    </>
  );
}
