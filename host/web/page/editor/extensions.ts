// CodeMirror as this page sets it up.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  StreamLanguage,
  syntaxHighlighting,
} from "@codemirror/language";
import { ruby } from "@codemirror/legacy-modes/mode/ruby";
import { wast } from "@codemirror/legacy-modes/mode/wast";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Site } from "../answers.ts";
import { linkLayer, problemLayer, siteLayer, sitesBetween } from "./marks.ts";

/** The pointer must rest this long, so that what it crosses on its way elsewhere does not count. */
const RESTING_MS = 150;

const MODES = new Map([
  ["rb", ruby],
  ["wat", wast],
]);
const COLOURS = HighlightStyle.define([
  { tag: tags.comment, class: "comment" },
  { tag: tags.keyword, class: "keyword" },
  { tag: [tags.string, tags.number], class: "literal" },
]);

export interface Listener {
  edit: (text: string) => void;
  /** The pointer or the cursor is on a line, and perhaps on a call. */
  point: (line: number, site: Site | undefined) => void;
  /** The cursor has been put on a call. */
  choose: (site: Site) => void;
  run: () => void;
  /** Undo was pressed with no edit left to undo. */
  undoOpening: () => void;
}

export function extensions(language: string, isFixed: boolean, listener: () => Listener): Extension {
  const mode = MODES.get(language);
  const key = (name: string, action: () => void) => ({ key: name, run: () => (action(), true) });
  return [
    lineNumbers(),
    history(),
    indentOnInput(),
    bracketMatching(),
    mode ? StreamLanguage.define(mode) : [],
    syntaxHighlighting(COLOURS),
    [siteLayer, problemLayer, linkLayer].map((layer) => layer.field),
    EditorState.readOnly.of(isFixed),
    EditorView.contentAttributes.of({ "aria-label": "The program. F8 goes to the next call.", tabindex: "0" }),
    keymap.of([
      key("Mod-Enter", () => {
        listener().run();
      }),
      { key: "F8", run: (view) => goToCall(view, true), shift: (view) => goToCall(view, false) },
      ...defaultKeymap,
      ...historyKeymap,
      key("Mod-z", () => {
        listener().undoOpening();
      }),
    ]),
    followCursor(listener),
    followPointer(listener),
  ];
}

function siteAt(view: EditorView, position: number): Site | undefined {
  return sitesBetween(view, position, position).at(-1)?.site;
}

function followCursor(listener: () => Listener): Extension {
  return EditorView.updateListener.of(({ view, state, docChanged, selectionSet }) => {
    if (docChanged) listener().edit(state.doc.toString());
    if (docChanged || !selectionSet) return;
    const { head } = state.selection.main;
    const site = siteAt(view, head);
    listener().point(state.doc.lineAt(head).number, site);
    if (site) listener().choose(site);
  });
}

function followPointer(listener: () => Listener): Extension {
  let timer: number | undefined;
  return EditorView.domEventHandlers({
    mousemove({ clientX: x, clientY: y }, view) {
      clearTimeout(timer);
      timer = setTimeout(() => {
        const position = view.posAtCoords({ x, y });
        const isOnMark = document.elementFromPoint(x, y)?.closest(".site");
        if (position !== null)
          listener().point(view.state.doc.lineAt(position).number, isOnMark ? siteAt(view, position) : undefined);
      }, RESTING_MS);
    },
    mouseleave() {
      clearTimeout(timer);
    },
    // A dropped file is opened by the page, and not pasted into the text.
    drop: ({ dataTransfer }) => Boolean(dataTransfer?.files.length),
  });
}

function goToCall(view: EditorView, isForward: boolean): boolean {
  const { head } = view.state.selection.main;
  const starts = sitesBetween(view, 0, view.state.doc.length).map(({ from }) => from);
  const anchor = isForward
    ? (starts.find((from) => from > head) ?? starts.at(0))
    : (starts.findLast((from) => from < head) ?? starts.at(-1));
  if (anchor !== undefined) view.dispatch({ selection: { anchor }, scrollIntoView: true });
  return true;
}
