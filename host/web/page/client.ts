// Asks the backend, and remembers each answer under the question that it belongs to.

import type { Answer, Description, Point, Run, Tree, Unit } from "./answers.ts";
import type { Ask, Backend, Request } from "./backend/backend.ts";
import { Queue } from "./backend/queue.ts";
import type { Program, Setting } from "./work.ts";

const MOST_REMEMBERED = 200;

/** `Whole` is the type of its answer. */
export interface Question<Whole> {
  program: Program;
  /** The request without the program. */
  request: Request;
  whole?: Whole;
}

function asking<Whole>(ask: Ask) {
  return (program: Program, { target, parameters, forced }: Setting): Question<Whole> => {
    const settings = Object.fromEntries(
      Object.entries(parameters)
        .filter(([, value]) => value.trim())
        .sort(),
    );
    const forcedEndings = forced.flatMap(({ endings, inline }) =>
      endings.map((ending): [typeof ending, boolean] => [ending, inline]),
    );
    return { program, request: { ask, target, settings, forced: forcedEndings } };
  };
}

export const runOf = asking<Run>("run");
export const pointOf = asking<Point>("point");
export const treeOf = asking<Tree>("tree");
export const unitOf = (rank: number) => asking<Unit>({ unit: rank });

export function keyOf({ request }: Question<unknown>): string {
  return JSON.stringify(request);
}

/** What the student looks at goes `now`. The rest has a backend of its own, so that it never holds that up. */
export type Urgency = "now" | "later";

export class Client {
  private readonly queues: Record<Urgency, Queue>;
  private readonly answers = new WeakMap<Program, Map<string, unknown>>();

  constructor(start: () => Backend) {
    this.queues = { now: new Queue(start(), 600), later: new Queue(start(), 2_000) };
  }

  describe(): Promise<Answer<Description>> {
    const { signal } = new AbortController();
    return this.queues.now.inTurn(signal, (ask) => ask({ ask: "describe" })).catch(asProblem) as Promise<
      Answer<Description>
    >;
  }

  known<Whole>(question: Question<Whole>): Answer<Whole> | undefined {
    return this.answers.get(question.program)?.get(keyOf(question)) as Answer<Whole> | undefined;
  }

  /** It rejects only if `signal` is aborted. */
  async ask<Whole>(question: Question<Whole>, signal: AbortSignal, urgency: Urgency): Promise<Answer<Whole>> {
    const { program, request } = question;
    const work = async (ask: Backend["ask"]) => {
      const args = program.args.split(/\s+/).filter(Boolean);
      return (
        this.known(question) ??
        this.remember(question, (await ask({ ...request, program: { ...program, args } })) as Answer<Whole>)
      );
    };
    const answer = this.known(question) ?? (await this.queues[urgency].inTurn(signal, work).catch(asProblem));
    signal.throwIfAborted();
    return answer;
  }

  /** `answer`, with a problem if its run did not do what the unoptimised program does. */
  async checked<Whole extends Point>(
    program: Program,
    answer: Answer<Whole>,
    signal: AbortSignal,
  ): Promise<Answer<Whole>> {
    if (answer.problem || !answer.record) return answer;
    const reference = await this.ask<Point>({ program, request: { ask: "reference" } }, signal, "later");
    if (!reference.record)
      return { ...answer, problem: { text: `The result cannot be checked. ${reference.problem?.text ?? ""}` } };
    const { problem } = await this.ask<object>(
      { program, request: { ask: { check: [answer.record, reference.record] } } },
      signal,
      "later",
    );
    return problem ? { ...answer, problem } : answer;
  }

  private remember<Whole>(question: Question<Whole>, answer: Answer<Whole>): Answer<Whole> {
    const answers = this.answers.get(question.program) ?? new Map<string, unknown>();
    this.answers.set(question.program, answers.set(keyOf(question), answer));
    const [oldest] = answers.keys();
    if (answers.size > MOST_REMEMBERED) answers.delete(oldest);
    return answer;
  }
}

function asProblem(error: unknown) {
  return { problem: { text: error instanceof Error ? error.message : String(error) } };
}
