import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Answer, Run, Span } from "../answers.ts";
import { languageOf, type Program } from "../work.ts";
import { extensions, type Listener } from "./extensions.ts";
import { linkLayer, linkMarks, problemLayer, problemMarks, rangeOf, siteLayer, siteMarks } from "./marks.ts";

interface Props {
  program: Program;
  isFixed: boolean;
  /** The run of this very text. Until there is one, the marks of the last stay where the edits have moved them. */
  run: Answer<Run> | undefined;
  chosen: string;
  forced: string[];
  linked: number[];
  /** A place to scroll to. */
  revealed: Span | undefined;
  listener: Listener;
}

export function Editor({ program, isFixed, run, chosen, forced, linked, revealed, listener }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const view = useMemo(() => new EditorView(), []);
  const language = languageOf(program);
  const latest = useRef({ listener, text: "", language: "" });
  latest.current.listener = {
    ...listener,
    edit(text) {
      latest.current.text = text;
      listener.edit(text);
    },
  };

  useLayoutEffect(() => {
    holder.current?.append(view.dom);
    return () => {
      view.destroy();
    };
  }, [view]);
  useLayoutEffect(() => {
    if (latest.current.text === program.text && latest.current.language === language) return;
    Object.assign(latest.current, { text: program.text, language });
    view.setState(
      EditorState.create({
        doc: program.text,
        extensions: extensions(language, isFixed, () => latest.current.listener),
      }),
    );
  }, [view, program.text, language, isFixed]);
  useLayoutEffect(() => {
    if (run) siteLayer.show(view, siteMarks(view.state.doc, run.sites ?? [], chosen, forced));
  }, [view, run, chosen, forced.join()]);
  useLayoutEffect(() => {
    if (run) problemLayer.show(view, problemMarks(view.state.doc, run.problem));
  }, [view, run]);
  useLayoutEffect(() => {
    linkLayer.show(view, linkMarks(view.state.doc, linked));
  }, [view, linked.join()]);
  useLayoutEffect(() => {
    if (revealed)
      view.dispatch({ effects: EditorView.scrollIntoView(rangeOf(view.state.doc, revealed).from, { yMargin: 60 }) });
  }, [view, revealed]);
  return <div id="editor" ref={holder} />;
}
