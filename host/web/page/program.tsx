// The left half of the page: the program, what became of its calls, and what it printed.

import type { Problem } from "./answers.ts";
import { Choice, TextInput } from "./controls/settings.tsx";
import { Editor } from "./editor/editor.tsx";
import type { Listener } from "./editor/extensions.ts";
import { LANGUAGES } from "./files.ts";
import type { Scene } from "./scene.ts";
import { focusOnSite, siteKey } from "./sites.ts";
import { Call, ForcedChange } from "./views/call.tsx";
import { Calls } from "./views/calls.tsx";
import { Output } from "./views/output.tsx";
import { LeftOut, Mark, Note } from "./views/parts.tsx";
import { edited, isBinary, languageOf, type Program } from "./work.ts";

export function ProgramHalf({ scene, runAgain }: { scene: Scene; runAgain: () => void }) {
  const { desk, fixed, run, latest, link, chosen, choose, revealed, changeSetting } = scene;
  const { program, setting } = desk.work;
  const edit = (change: Partial<Program>) => {
    desk.change((work) => edited(work, change));
  };
  const listener: Listener = {
    edit: (text) => {
      edit({ text });
    },
    point: (line, site) => {
      link.point(site ? focusOnSite(site) : { lines: [line] });
    },
    choose,
    run: runAgain,
    undoOpening: () => {
      if (desk.canUndo) history.back();
    },
  };
  const site = latest?.sites?.find((each) => siteKey(each) === chosen);
  const staleness = run ? undefined : "stale";
  return (
    <section id="program" aria-label="Program">
      {!fixed && <ProgramFields program={program} edit={edit} />}
      <Note>
        A call is <Mark verdict="inlined" />, <Mark verdict="kept" />, <Mark verdict="both" /> or{" "}
        <Mark verdict="baseline" />. Click one, or press F8, to see why.
      </Note>
      {isBinary(program) ? (
        <div id="editor" class="scroller">
          {latest?.sites && <Calls sites={latest.sites} {...{ chosen, choose }} />}
        </div>
      ) : (
        <Editor
          {...{ program, run, chosen, revealed, listener }}
          isFixed={Boolean(fixed)}
          forced={setting.forced.map((each) => each.site)}
          linked={link.focus?.lines ?? []}
        />
      )}
      <div id="below" class={staleness} tabIndex={0} role="group" aria-label="Results">
        {latest?.problem && <Failure problem={latest.problem} reveal={scene.reveal} />}
        <LeftOut
          count={latest?.sites_left_out ?? 0}
          what="colder calls are not shown. `inlab explain --all` lists every one."
        />
        {latest?.notes?.map((note) => (
          <Note key={note}>{note}</Note>
        ))}
        <div id="call" aria-live="polite">
          {site && <Call site={site} setting={setting} changeSetting={fixed ? undefined : changeSetting} />}
          {setting.forced.length > 0 && <ForcedChange {...{ program, setting, run, changeSetting }} />}
        </div>
        {latest && <Output run={latest} />}
      </div>
    </section>
  );
}

function ProgramFields({ program, edit }: { program: Program; edit: (change: Partial<Program>) => void }) {
  const [language, known] = [languageOf(program), Object.entries(LANGUAGES)];
  const choose = (title: string) => {
    edit({ name: program.name.replace(/[^.]*$/, known.find(([, each]) => each === title)?.[0] ?? language) });
  };
  const title = known.find(([extension]) => extension === language)?.[1];
  return (
    <div class="fields">
      {title && (
        <label>
          Language <Choice name="language" value={title} choices={Object.values(LANGUAGES)} choose={choose} />
        </label>
      )}
      {language !== "rb" && (
        <label>
          Export to call{" "}
          <TextInput
            name="invoke"
            value={program.invoke}
            placeholder="_start"
            set={(invoke) => {
              edit({ invoke });
            }}
          />
        </label>
      )}
      <label>
        Arguments{" "}
        <TextInput
          name="args"
          value={program.args}
          set={(args) => {
            edit({ args });
          }}
        />
      </label>
    </div>
  );
}

/** A problem with a place is also shown there, but that may be out of sight. */
function Failure({ problem: { text, span }, reveal }: { problem: Problem; reveal: Scene["reveal"] }) {
  return (
    <p id="problem" class="problem" role="alert">
      {span && (
        <button
          onClick={() => {
            reveal(span);
          }}
        >
          Line {span.line}
        </button>
      )}{" "}
      {text}
    </p>
  );
}
