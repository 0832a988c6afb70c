// The program's costs at each stop of the slider.

import type { Answer, Count, Description, Metric, Point, Problem } from "../answers.ts";
import { type Task, useTask } from "../asking.ts";
import { keyOf, pointOf, runOf } from "../client.ts";
import { brief, exact } from "../format.ts";
import { type Program, type Setting, THRESHOLD, unforced, withParameters } from "../work.ts";
import { Chart } from "./chart.tsx";
import { Missing, Note } from "./parts.tsx";

/** The answers so far, by target and then by threshold. */
type Points = Map<string, Map<number, Answer<Point>>>;

interface Props {
  program: Program;
  setting: Setting;
  description: Description;
  stops: number[];
  threshold: number;
  /** Whether this program has had a run. The curves wait for that, which matters more. */
  hasRun: boolean;
}

export function Curves(props: Props) {
  const { program, setting, description, stops, threshold, hasRun } = props;
  const base = withParameters(unforced(setting), { [THRESHOLD]: undefined });
  const cpus = [...new Set([...description.curve_cpus, setting.target])].filter((target) => target !== "wasm");
  const points = useTask(
    hasRun ? program : undefined,
    keyOf(runOf(program, base)) + stops.join(),
    measure({ ...props, setting: base }, cpus),
  );
  const figure = (title: string, metric: Metric, targets: string[]) => (
    <Figure {...{ title, metric, targets, points, stops, threshold }} />
  );
  return (
    <>
      <Note>
        The program is run once at each threshold{setting.forced.length > 0 && ", with no call forced"}. Lower is better
        in every chart.
      </Note>
      <div class="charts">
        {figure("Fuel to run", "fuel", ["wasm"])}
        {figure("Fuel to compile and run", "total_fuel", ["wasm"])}
        {figure("Simulated cycles", "cycles", cpus)}
        {figure("Bytes of Wasm code", "code_bytes", ["wasm"])}
      </div>
    </>
  );
}

/** Fuel comes first, since it is quick and tells whether the emulator would be. */
function measure({ program, setting, description, stops }: Props, cpus: string[]): Task<Points> {
  const most = description.most_fuel_to_emulate;
  const whyNotEmulated = (fuelled: Answer<Point> | undefined): Problem | undefined => {
    if (fuelled?.problem) return fuelled.problem;
    const text = `A run of more than ${exact(most)} fuel takes too long to simulate at each threshold. Choose a processor as the target to get its curve.`;
    return (fuelled?.metrics.fuel ?? 0) > most ? { text } : undefined;
  };
  return async (client, signal, show) => {
    const points: Points = new Map();
    for (const target of ["wasm", ...cpus]) {
      const curve = new Map<number, Answer<Point>>();
      for (const stop of stops) {
        // The slider can use a whole run on the page's own target.
        const isOwn = target === setting.target;
        const question = (isOwn ? runOf : pointOf)(
          program,
          withParameters({ ...setting, target }, { [THRESHOLD]: String(stop) }),
        );
        const problem = isOwn ? undefined : whyNotEmulated(points.get("wasm")?.get(stop));
        curve.set(
          stop,
          problem
            ? { problem }
            : await client.checked(program, await client.ask<Point>(question, signal, "later"), signal),
        );
        show(new Map(points.set(target, curve)));
      }
    }
  };
}

interface FigureProps extends Pick<Props, "stops" | "threshold"> {
  title: string;
  metric: Metric;
  targets: string[];
  points: Points | undefined;
}

function Figure({ title, metric, targets, points, stops, threshold }: FigureProps) {
  const answer = (target: string, stop: number) => points?.get(target)?.get(stop);
  const value = (target: string, stop: number): Count => {
    const found = answer(target, stop);
    return found && !found.problem ? found.metrics[metric] : null;
  };
  const series = targets.map((target) =>
    stops.flatMap((stop) => {
      const count = value(target, stop);
      return count === null ? [] : [{ stop, count }];
    }),
  );
  const gaps = new Map<string, Set<number>>();
  for (const [target, stop] of targets.flatMap((each) => stops.map((at) => [each, at] as const))) {
    const found = answer(target, stop);
    const why = found?.problem?.text ?? "This figure is not measured under these settings.";
    if (found && value(target, stop) === null) gaps.set(why, (gaps.get(why) ?? new Set<number>()).add(stop));
  }
  const isWhole = targets.every((target) => points?.get(target)?.size === stops.length);
  const summary = targets.map(
    (target, index) => `${target}: ${series[index].map(({ stop, count }) => `${brief(count)} at ${stop}`).join(", ")}`,
  );
  return (
    <figure data-curve={metric} aria-busy={!isWhole}>
      <figcaption>
        {title}
        {targets.map((target, index) => (
          <span key={target} class={`series-${index}`}>
            {targets.length > 1 && `${"━╍┅"[index]} ${target} `}
            {brief(value(target, threshold))}
          </span>
        ))}
      </figcaption>
      {series.flat().length > 0 && (
        <Chart
          summary={`${title}. ${summary.join(". ")}`}
          xLabel="threshold (calls, log scale)"
          xTicks={stops}
          most={Math.max(...series.flat().map(({ count }) => count))}
        >
          {({ x, y, top }) => (
            <>
              <line class="cursor" x1={x(threshold)} x2={x(threshold)} y1={top} y2={y(0)} />
              {series.map((known, index) => (
                <g key={index} class={`series-${index}`}>
                  <polyline points={known.map(({ stop, count }) => `${x(stop)},${y(count)}`).join(" ")} />
                  {known.map(({ stop, count }) => (
                    <circle key={stop} cx={x(stop)} cy={y(count)} r={stop === threshold ? 6 : 2.5}>
                      <title>{exact(count)}</title>
                    </circle>
                  ))}
                </g>
              ))}
            </>
          )}
        </Chart>
      )}
      {[...gaps].map(([why, at]) => (
        <p key={why} class="note gap">
          No point at {at.size === stops.length ? "any threshold" : [...at].map(brief).join(", ")}. {why}
        </p>
      ))}
      {!isWhole && <Missing problem={undefined} />}
    </figure>
  );
}
