// What `inlab_lab::explore::answer` gives, in host/lab/src/explore.

export type Count = number | null;

/** A part of one line, in UTF-16 units. Lines count from 1. */
export interface Span {
  line: number;
  start: number;
  end: number;
}

/** A call or another construct of the program: its line, its first byte and the byte after its last. */
export type Construct = [number, number, number];

export interface Problem {
  text: string;
  span?: Span | null;
  /** The parameter that is at fault. */
  setting?: string | null;
}

/** Any answer may be nothing but a problem. A run that failed has both a problem and its other fields. */
export type Answer<Whole> = (Whole & { problem?: null }) | ({ problem: Problem } & Partial<Whole>);

export interface Description {
  parameters: { name: string; expected: string; help: string }[];
  features: { name: string; help: string }[];
  policies: string[];
  targets: string[];
  thresholds: number[];
  curve_cpus: string[];
  most_fuel_to_emulate: number;
}

export type Metric = "fuel" | "cycles" | "compile_fuel" | "total_fuel" | "code_bytes" | "inlined" | "deopts";
export type Metrics = Record<Metric, Count>;

export interface Point {
  metrics: Metrics;
  /** What the program did, for a later check. A stored answer has none, since it has been checked. */
  record?: string;
}

export type Verdict = "inlined" | "kept" | "both" | "baseline";
/** The last links of a path of calls, each a function and a site in it. */
export type Ending = [string, number][];

export interface Ruling {
  callee: string;
  inlined: boolean;
  reason: string;
  calls: Count;
  size: Count;
  flip: string[];
}

export interface Site {
  span: Span | null;
  construct: Construct;
  caller: string;
  verdict: Verdict;
  rulings: Ruling[];
  endings: Ending[];
}

export interface Printed {
  text: string;
  shown: number;
  bytes: number;
}

export interface WarmupRow {
  event: "baseline" | "compile" | "deopt" | "leave" | null;
  what: string;
  at: Count;
  compile_fuel: Count;
}

export interface Run extends Point {
  exit_code: number;
  sites: Site[];
  sites_left_out: number;
  stdout: Printed;
  stderr: Printed;
  warmup: WarmupRow[];
  /** The values that some parameters had, whoever chose them. */
  settings: Partial<Record<string, string>>;
  notes: string[];
}

export interface TreeRow {
  depth: number;
  name: string;
  frequency: number;
  counts: Record<"count" | "ifs" | "loops" | "invokes" | "allocs", number>;
  cost: Count;
  own_cost: Count;
  call: Construct | null;
}

export interface Tree {
  rows: TreeRow[];
  left_out: number;
}

/** A line of code, and the index of its chain. */
export type Line = [string, number];

export interface Drawing {
  title: string;
  size: number;
  /** The indices of each block's lines, complemented if the step changed the line. */
  blocks: number[][];
  layout: { boxes: [number, number, number, number][]; edges: string[]; back_edges: string[] };
}

export interface Steps {
  lines: Line[];
  steps: Drawing[];
  omitted: number;
}

export interface Pane {
  title: string;
  lines: Line[];
}

export interface Unit {
  titles: string[];
  left_out: number;
  graphs: Steps | null;
  code: Pane[] | null;
  /** Each is a construct, and then the calls that it was inlined through. */
  chains: Construct[][];
}
