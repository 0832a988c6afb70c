import type { Construct, Pane } from "../answers.ts";
import { focusOnChain, isLinked, type Link } from "../sites.ts";
import { Note, useScrollTo } from "./parts.tsx";

export function Code({ panes, chains, link }: { panes: Pane[]; chains: Construct[][]; link: Link }) {
  return (
    <>
      <Note>
        Point at a call or a line of the program to highlight the code that came from it. Click code to see where it
        came from.
      </Note>
      <div id="panes">
        {panes.map((pane) => (
          <Listing key={pane.title} {...{ pane, chains, link }} />
        ))}
      </div>
    </>
  );
}

function Listing({
  pane: { title, lines },
  chains,
  link: { focus, point },
}: {
  pane: Pane;
  chains: Construct[][];
  link: Link;
}) {
  // The pane under the pointer stays still.
  const holder = useScrollTo(":scope:not(:hover) .linked", [focus, lines]);
  const linked = chains.map((chain) => isLinked(focus, chain));
  return (
    <div>
      <h2>{title}</h2>
      <div class="code" ref={holder} tabIndex={0} role="group" aria-label={title}>
        {lines.map(([text, chain], index) => (
          <div
            key={index}
            class={linked[chain] ? "linked" : undefined}
            onClick={() => {
              point(focusOnChain(chains[chain]));
            }}
          >
            {text}
          </div>
        ))}
      </div>
    </div>
  );
}
