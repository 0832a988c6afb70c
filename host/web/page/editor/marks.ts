// What is drawn in the program's text: the calls, the problem and the linked lines. It moves along with edits.

import { type Range, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";
import type { Problem, Site, Span } from "../answers.ts";
import { calleesOf, siteKey, VERDICTS } from "../sites.ts";

export interface Layer {
  field: StateField<DecorationSet>;
  show: (view: EditorView, ranges: Range<Decoration>[]) => void;
}

function layer(): Layer {
  const replace = StateEffect.define<DecorationSet>();
  const field = StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update: (old, { effects, changes }) =>
      effects.find((effect): effect is StateEffect<DecorationSet> => effect.is(replace))?.value ?? old.map(changes),
    provide: (own) => EditorView.decorations.from(own),
  });
  return {
    field,
    show: (view, ranges) => {
      view.dispatch({ effects: replace.of(Decoration.set(ranges, true)) });
    },
  };
}

export const [siteLayer, problemLayer, linkLayer] = [layer(), layer(), layer()];

export function rangeOf(doc: Text, { line, start, end }: Span): { from: number; to: number } {
  const { from, to } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  return { from: Math.min(from + start, to), to: Math.min(from + end, to) };
}

function marked(doc: Text, span: Span, decoration: Decoration): Range<Decoration>[] {
  const { from, to } = rangeOf(doc, span);
  return from < to ? [decoration.range(from, to)] : [];
}

export function siteMarks(doc: Text, sites: Site[], chosen: string, forced: string[]): Range<Decoration>[] {
  return sites.flatMap((site) => {
    const key = siteKey(site);
    const classes = ["site", site.verdict, key === chosen && "chosen", forced.includes(key) && "forced"];
    const attributes = { title: `${calleesOf(site)}: ${VERDICTS[site.verdict]}` };
    return site.span
      ? marked(doc, site.span, Decoration.mark({ class: classes.filter(Boolean).join(" "), attributes, site }))
      : [];
  });
}

/** The marked calls that touch the range, each with where it is now. */
export function sitesBetween(view: EditorView, from: number, to: number): { site: Site; from: number; to: number }[] {
  const found: ReturnType<typeof sitesBetween> = [];
  view.state.field(siteLayer.field).between(from, to, (start, end, { spec }) => {
    found.push({ site: (spec as { site: Site }).site, from: start, to: end });
  });
  return found.sort((a, b) => a.from - b.from);
}

class Message extends WidgetType {
  constructor(readonly text: string) {
    super();
  }

  toDOM() {
    return Object.assign(document.createElement("div"), { className: "problem", textContent: this.text });
  }
}

export function problemMarks(doc: Text, problem: Problem | null | undefined): Range<Decoration>[] {
  if (!problem?.span) return [];
  const message = Decoration.widget({ widget: new Message(problem.text), block: true, side: 1 });
  const { to } = doc.lineAt(rangeOf(doc, problem.span).from);
  return [...marked(doc, problem.span, Decoration.mark({ class: "fault" })), message.range(to)];
}

export function linkMarks(doc: Text, lines: number[]): Range<Decoration>[] {
  const known = [...new Set(lines)].filter((line) => line >= 1 && line <= doc.lines);
  return known.map((line) => Decoration.line({ class: "linked" }).range(doc.line(line).from));
}
