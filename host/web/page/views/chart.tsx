// Axes, with a logarithmic x and a y that starts at 0.

import type { ComponentChildren } from "preact";
import { brief } from "../format.ts";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [210, 46, 22, 10, 36];

export interface Scales {
  x: (value: number) => number;
  y: (value: number) => number;
  top: number;
}

interface Props {
  /** What it shows, for those who cannot see it. */
  summary: string;
  xLabel: string;
  /** The first and the last are the ends of the axis. */
  xTicks: number[];
  most: number;
  width?: number;
  children: (scales: Scales) => ComponentChildren;
}

export function Chart({ summary, xLabel, xTicks, most, width = 380, children }: Props) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 4) / 4));
  const step = power * ([1, 2, 5].find((factor) => 4 * factor * power >= most) ?? 10);
  const steps = Math.max(1, Math.ceil(most / step));
  const log = (value: number) => Math.log(Math.max(value, 0.5));
  const [start, end, floor] = [log(xTicks[0]), log(xTicks[xTicks.length - 1]), HEIGHT - BOTTOM];
  const x = (value: number) => LEFT + ((width - LEFT - RIGHT) * Math.max(0, log(value) - start)) / (end - start || 1);
  const y = (value: number) => floor - ((floor - TOP) * value) / (steps * step);
  const hasRoom = (tick: number, index: number) => index === 0 || x(tick) - x(xTicks[index - 1]) > 26;
  return (
    <svg class="chart" viewBox={`0 0 ${width} ${HEIGHT}`} role="img" aria-label={summary}>
      {Array.from({ length: steps + 1 }, (_, index) => index * step).map((value) => (
        <g key={value}>
          <line class="grid" x1={LEFT} x2={width - RIGHT} y1={y(value)} y2={y(value)} />
          <text x={LEFT - 6} y={y(value) + 4} text-anchor="end">
            {brief(value)}
          </text>
        </g>
      ))}
      {xTicks.filter(hasRoom).map((tick) => (
        <text key={tick} x={x(tick)} y={floor + 16} text-anchor="middle">
          {brief(tick)}
        </text>
      ))}
      <text x={(LEFT + width - RIGHT) / 2} y={HEIGHT - 3} text-anchor="middle">
        {xLabel}
      </text>
      {children({ x, y, top: TOP })}
    </svg>
  );
}
