// The control-flow graph after each step of a compilation. Its layout comes ready-made.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Construct, Drawing, Line, Steps } from "../answers.ts";
import { focusOnChain, isLinked, type Link } from "../sites.ts";
import { LeftOut, Note, useScrollTo } from "./parts.tsx";

const LINE_HEIGHT = 15;
const MARGIN = 10;
/** A graph is shrunk to fit, but not so far that its text cannot be read. */
const SMALLEST_SCALE = 0.8;

export function Graph({
  graphs: { steps, lines, omitted },
  chains,
  link,
}: {
  graphs: Steps;
  chains: Construct[][];
  link: Link;
}) {
  const [wanted, setStep] = useState(0);
  if (steps.length === 0)
    return <Note>This graph has too many blocks to draw. Code shows the same compilation as text.</Note>;
  const index = Math.min(wanted, steps.length - 1);
  const step = steps[index];
  return (
    <>
      <div class="bar">
        <button
          onClick={() => {
            setStep(Math.max(index - 1, 0));
          }}
        >
          Previous
        </button>
        <button
          id="next"
          onClick={() => {
            setStep(index + 1);
          }}
        >
          Next
        </button>
        <input
          id="step"
          type="range"
          aria-label="Step"
          max={steps.length - 1}
          value={index}
          onInput={({ currentTarget }) => {
            setStep(currentTarget.valueAsNumber);
          }}
        />
        <strong id="step-title" aria-live="polite">
          {index + 1} of {steps.length}: {step.title} ({step.size} nodes)
        </strong>
      </div>
      <Note>
        A box is code that runs from top to bottom, and an arrow is a jump. Dashed arrows close loops.{" "}
        <span class="changed">Orange lines</span> are new in this step.
      </Note>
      <LeftOut count={omitted} what="steps are too large to draw." />
      <Picture {...{ step, lines, chains, link }} />
    </>
  );
}

function Picture({
  step,
  lines,
  chains,
  link: { focus, point },
}: {
  step: Drawing;
  lines: Line[];
  chains: Construct[][];
  link: Link;
}) {
  const picture = useRef<SVGSVGElement>(null);
  useLayoutEffect(() => {
    if (picture.current) fit(picture.current);
  }, [step]);
  const holder = useScrollTo(":scope:not(:hover) .linked", [focus]);
  const changes = useScrollTo(".changed", [step]);
  const { boxes, edges, back_edges: backEdges } = step.layout;
  const block = ([x, y, width, height]: (typeof boxes)[number], index: number) => (
    <g key={index}>
      <rect class="block" {...{ x, y, width, height }} rx={4} />
      {step.blocks[index].map((number, row) => {
        const [text, chain] = lines[number < 0 ? ~number : number];
        const [top, kind] = [
          y + 5 + row * LINE_HEIGHT,
          `row${number < 0 ? " changed" : ""}${isLinked(focus, chains[chain]) ? " linked" : ""}`,
        ];
        return (
          <g
            key={row}
            class={kind}
            onClick={() => {
              point(focusOnChain(chains[chain]));
            }}
          >
            <rect x={x + 1} y={top} width={width - 2} height={LINE_HEIGHT} />
            <text x={x + 7} y={top + 11.5} font-weight={row ? "normal" : "bold"}>
              {text}
            </text>
          </g>
        );
      })}
    </g>
  );
  return (
    <div
      id="drawing"
      ref={(node) => {
        holder.current = changes.current = node;
      }}
      tabIndex={0}
      role="group"
      aria-label="The control-flow graph"
    >
      <svg ref={picture}>
        <marker id="arrow" viewBox="0 0 8 8" refX={8} refY={4} markerWidth={6} markerHeight={6} orient="auto">
          <path d="M0 0L8 4L0 8z" />
        </marker>
        {boxes.map(block)}
        {edges.map((d, index) => (
          <path key={index} class="edge" d={d} />
        ))}
        {backEdges.map((d) => (
          <path key={d} class="edge back" d={d} />
        ))}
      </svg>
    </div>
  );
}

function fit(picture: SVGSVGElement) {
  const box = picture.getBBox();
  const [width, height] = [box.width + 2 * MARGIN, box.height + 2 * MARGIN];
  const scale = Math.max(Math.min((picture.parentElement?.clientWidth ?? width) / width, 1), SMALLEST_SCALE);
  picture.setAttribute("viewBox", [box.x - MARGIN, box.y - MARGIN, width, height].join(" "));
  picture.setAttribute("width", String(Math.floor(width * scale)));
  picture.setAttribute("height", String(Math.floor(height * scale)));
}
