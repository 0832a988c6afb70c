// The right half of the page: the tabs, and the view of each.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Site, Unit } from "./answers.ts";
import { Tabs } from "./controls/tabs.tsx";
import { LABS, workOfCommand } from "./library.ts";
import type { Scene } from "./scene.ts";
import { Calls } from "./views/calls.tsx";
import { Code } from "./views/code.tsx";
import { Compare } from "./views/compare.tsx";
import { Curves } from "./views/curves.tsx";
import { Graph } from "./views/graph.tsx";
import { Lab } from "./views/lab.tsx";
import { Missing, Note } from "./views/parts.tsx";
import { Tree } from "./views/tree.tsx";
import { Compilation } from "./views/unit.tsx";
import { Warmup } from "./views/warmup.tsx";
import { Words } from "./views/words.tsx";
import { languageOf, THRESHOLD, type Work } from "./work.ts";

export function ViewsHalf({ scene }: { scene: Scene }) {
  const { desk, description, fixed, run, latest, threshold, stops, link, chosen } = scene;
  const { work } = desk;
  const { program, setting } = work;
  const [rank, setRank] = useState(0);
  const changeWork = (change: Partial<Work>) => {
    desk.change((old) => ({ ...old, ...change }));
  };
  const lab = LABS.find(({ name }) => name === work.lab);
  const missing = <Missing problem={run?.problem} />;
  const choose = (site: Site) => {
    scene.choose(site);
    if (site.span) scene.reveal(site.span);
  };

  // A stored page has the insides of only its own run.
  const inside = { program, setting: fixed?.setting ?? setting };
  const own = inside.setting.parameters[THRESHOLD];
  const ownNote = fixed && own !== String(threshold) && <Note>This view is of the run with a threshold of {own}.</Note>;
  const compilation = (view: (unit: Unit) => ComponentChildren) => (
    <>
      {ownNote}
      <Compilation {...inside} {...{ rank, setRank }}>
        {view}
      </Compilation>
    </>
  );

  const views: Record<string, (() => ComponentChildren) | false | undefined> = {
    Lab:
      lab &&
      (() => (
        <Lab
          html={lab.html}
          tryCommand={(command) => {
            desk.change((old) => workOfCommand(old, command));
          }}
        />
      )),
    Curves: () =>
      description && threshold !== undefined && (!run?.problem || run.metrics) ? (
        <Curves {...{ program, setting, description, stops, threshold }} hasRun={scene.hasRun} />
      ) : (
        missing
      ),
    Compare: !fixed && (() => (description ? <Compare {...{ work, description, run, changeWork }} /> : missing)),
    Calls: () =>
      latest?.sites ? (
        <div class={run ? undefined : "stale"}>
          <Calls sites={latest.sites} {...{ chosen, choose }} />
        </div>
      ) : (
        missing
      ),
    Graph: () => compilation(({ graphs, chains }) => graphs && <Graph key={rank} {...{ graphs, chains, link }} />),
    Code: () => compilation(({ code, chains }) => code && <Code panes={code} {...{ chains, link }} />),
    Tree: () => (
      <>
        {ownNote}
        <Tree {...inside} link={link} />
      </>
    ),
    "Warm-up": () =>
      run?.warmup && run.metrics ? (
        <Warmup
          run={{ warmup: run.warmup, metrics: run.metrics }}
          target={setting.target}
          isRuby={languageOf(program) === "rb"}
        />
      ) : (
        missing
      ),
    Words: () => <Words />,
  };
  const names = Object.keys(views).filter((name) => views[name]);
  const tab = names.includes(work.tab) ? work.tab : names[0];
  const view = views[tab];
  return (
    <Tabs
      names={names}
      chosen={tab}
      choose={(name) => {
        changeWork({ tab: name });
      }}
    >
      {view && view()}
    </Tabs>
  );
}
