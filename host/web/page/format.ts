// Numbers and figures as the page words them.

import type { Count, Metric } from "./answers.ts";

const EXACT = new Intl.NumberFormat("en");
const BRIEF = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const PERCENT = new Intl.NumberFormat("en", { style: "percent", signDisplay: "exceptZero", maximumFractionDigits: 1 });

export const METRICS: [Metric, string][] = [
  ["fuel", "fuel"],
  ["cycles", "simulated cycles"],
  ["compile_fuel", "compile fuel"],
  ["total_fuel", "total fuel"],
  ["code_bytes", "code bytes"],
  ["inlined", "inlined"],
  ["deopts", "deoptimisations"],
];

export function exact(count: Count): string {
  return count === null ? "–" : EXACT.format(count);
}

export function brief(count: Count): string {
  return count === null ? "–" : BRIEF.format(count);
}

export function change(from: Count, to: Count): string {
  if (from === null || to === null) return "–";
  return from === 0 ? (to === 0 ? "0%" : `+${exact(to)}`) : PERCENT.format(to / from - 1);
}

export function costUnit(target: string): string {
  return target === "wasm" ? "fuel" : "simulated cycles";
}
