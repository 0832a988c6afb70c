// What host/lab/src/explore sends to the page. Only the type checker reads this file.

type Count = number | null;
/** A line of code, and the line of the program that it came from or 0. */
type Line = [string, number];

interface Metrics { fuel: Count; cycles: Count; compile_fuel: Count; code_bytes: Count; inlined: Count; deopts: Count }
interface Ruling { callee: string; inlined: boolean; reason: string; flip: string[] }
interface Site { line: number; start: number; end: number; rulings: Ruling[]; names: object[] }
interface Drawing { title: string; size: number; blocks: number[][]; boxes: number[][]; edges: [string, boolean][] }
interface Steps { lines: Line[]; steps: Drawing[]; omitted: number }
interface Pane { title: string; lines: Line[] }
interface Unit { title: string; graphs: Steps | null; code: Pane[] | null }
interface Counts { count: number; ifs: number; loops: number; invokes: number; allocs: number }
interface TreeRow {
  depth: number; name: string; frequency: number; deep: Counts; cost: Count; self_cost: Count;
  source: { line: number; core: boolean } | null;
}
interface TimelineEvent { event: string; at: number; interval: Count; compile_fuel: Count; what: string }
interface View {
  summary: { program: string; cost_unit: string; message: string | null; metrics: Metrics };
  source: string[]; stdout: string; sites: Site[]; units: Unit[]; tree: TreeRow[];
  timeline: { events: TimelineEvent[] };
}
interface CurvePoint {
  threshold: number; fuel: Count; total_fuel: Count; code_bytes: Count; x86_cycles: Count; s390x_cycles: Count;
  inlined: Count; sites: Site[];
}
interface Problem { line: number; text: string }
interface Answer { view?: View; curves?: CurvePoint[]; problem?: Problem | null; settings?: Record<string, string> }
interface Control { name: string; value: string; help: string; choices: string[] }
interface PageData extends Answer { threshold: number; thresholds: number[]; examples?: [string, string][]; controls?: Control[] }
