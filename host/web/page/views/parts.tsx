// Pieces that several views use.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Problem, Verdict } from "../answers.ts";
import { useWaitingText } from "../asking.ts";
import { exact } from "../format.ts";
import { VERDICTS } from "../sites.ts";

export function Note({ children }: { children: ComponentChildren }) {
  return <p class="note">{children}</p>;
}

/** Stands in for an answer that has not come, or that is a problem. */
export function Missing({ problem }: { problem: Problem | null | undefined }) {
  const waiting = useWaitingText();
  return problem ? <p class="problem">{problem.text}</p> : <Note>{waiting}</Note>;
}

export function LeftOut({ count, what }: { count: number; what: string }) {
  return count ? (
    <p class="note cut">
      {exact(count)} {what}
    </p>
  ) : null;
}

export function Mark({ verdict }: { verdict: Verdict }) {
  return <span class={`site ${verdict}`}>{VERDICTS[verdict]}</span>;
}

export function Table({ titles, children }: { titles: string[]; children: ComponentChildren }) {
  return (
    <table>
      <thead>
        <tr>
          {titles.map((title) => (
            <th key={title} scope="col">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

/** Scrolls an element, and nothing around it, to its first child that `selector` finds. It does so again when `when` changes. */
export function useScrollTo(selector: string, when: unknown[]) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [outer, inner] = [holder.current, holder.current?.querySelector(selector)];
    if (!outer || !inner) return;
    const [frame, found] = [outer.getBoundingClientRect(), inner.getBoundingClientRect()];
    if (found.top < frame.top || found.bottom > frame.bottom)
      outer.scrollTop += found.top - frame.top - frame.height / 3;
    if (found.left < frame.left || found.left > frame.right - frame.width / 3)
      outer.scrollLeft += found.left - frame.left - 20;
  }, when);
  return holder;
}
