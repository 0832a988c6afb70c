// What the compiler did while the program ran.

import type { Run, WarmupRow } from "../answers.ts";
import { costUnit, exact } from "../format.ts";
import { Chart } from "./chart.tsx";
import { Note, Table } from "./parts.tsx";

const EVENTS = { baseline: "Baseline code for", compile: "Optimised", deopt: "Deoptimised", leave: "Left" };

export function Warmup({
  run: { warmup, metrics },
  target,
  isRuby,
}: {
  run: Pick<Run, "warmup" | "metrics">;
  target: string;
  isRuby: boolean;
}) {
  const unit = costUnit(target);
  const end = metrics.fuel ?? metrics.cycles;
  return (
    <>
      {!isRuby && (
        <Note>
          This program has no warm-up. It is compiled once, after a training run that counts its calls, and only then is
          it measured.
        </Note>
      )}
      {isRuby && end !== null && <Timeline rows={warmup} end={end} unit={unit} />}
      <Table titles={["Event", `At (${unit})`, "Compile fuel"]}>
        {warmup.map(({ event, what, at, compile_fuel: fuel }, index) => (
          <tr key={index}>
            <td>
              {event && EVENTS[event]} {what}
            </td>
            <td>{exact(at)}</td>
            <td>{exact(fuel)}</td>
          </tr>
        ))}
        <tr class="heading">
          <td>The whole run</td>
          <td>{exact(end)}</td>
          <td>{exact(metrics.compile_fuel)}</td>
        </tr>
      </Table>
    </>
  );
}

function Timeline({ rows, end, unit }: { rows: WarmupRow[]; end: number; unit: string }) {
  const events = rows.filter(({ event }) => event);
  const first = Math.floor(Math.log10(Math.max(1, events.find(({ at }) => at)?.at ?? 1)));
  const ticks = Array.from(
    { length: Math.max(1, Math.ceil(Math.log10(Math.max(end, 1))) - first) + 1 },
    (_, index) => 10 ** (first + index),
  );
  return (
    <figure class="timeline">
      <figcaption>
        Compile fuel <span class="series-2">▮ baseline code</span> <span class="series-0">▮ optimised code</span>{" "}
        <span class="series-1">▼ optimised code is left</span>
      </figcaption>
      <Chart
        summary="The events of the table below"
        xLabel={`${unit} that the program has used (log scale)`}
        xTicks={ticks}
        width={640}
        most={Math.max(0, ...events.map((row) => row.compile_fuel ?? 0))}
      >
        {({ x, y, top }) =>
          events.map(({ event, at, compile_fuel: fuel, what }, index) => {
            const [left, height] = [x(at ?? 0), Math.max(y(0) - y(fuel ?? 0), 3)];
            return event === "deopt" || event === "leave" ? (
              <path key={index} class="series-1" d={`M${left} ${top + 14}l-7 -14h14z`}>
                <title>{what}</title>
              </path>
            ) : (
              <rect
                key={index}
                class={event === "compile" ? "series-0" : "series-2"}
                x={left - 2}
                y={y(0) - height}
                width={4}
                height={height}
              >
                <title>{what}</title>
              </rect>
            );
          })
        }
      </Chart>
    </figure>
  );
}
