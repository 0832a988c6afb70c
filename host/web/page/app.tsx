// The page as a whole.

import { useEffect, useMemo, useState } from "preact/hooks";
import { type Desk, useDesk } from "./address.ts";
import type { Description, Metrics } from "./answers.ts";
import { SessionContext } from "./asking.ts";
import type { Client } from "./client.ts";
import { Menus } from "./controls/menus.tsx";
import { ParameterFields, PolicyFields } from "./controls/settings.tsx";
import { Slider } from "./controls/slider.tsx";
import { exact, METRICS } from "./format.ts";
import { ProgramHalf } from "./program.tsx";
import { type Scene, useScene } from "./scene.ts";
import { ViewsHalf } from "./views.tsx";
import { THRESHOLD, withParameters, type Work } from "./work.ts";

/** A stored page comes with its `fixed` work. */
export function App({ client, fixed }: { client: Client; fixed: Work | undefined }) {
  const desk = useDesk(fixed);
  const [tasks, setTasks] = useState(0);
  // Stop holds until the program or a setting is changed.
  const [stopped, setStopped] = useState<Work>();
  const isStopped = (["program", "setting", "other"] as const).every((part) => stopped?.[part] === desk.work[part]);
  const session = useMemo(
    () => ({
      client,
      isStopped,
      count: (more: number) => {
        setTasks((old) => old + more);
      },
    }),
    [client, isStopped],
  );
  const activity = {
    status: isStopped ? "Stopped" : tasks > 0 ? "Running…" : "",
    stop: () => {
      setStopped(desk.work);
    },
  };
  return (
    <SessionContext.Provider value={session}>
      <Page {...{ client, desk, fixed }} {...activity} />
    </SessionContext.Provider>
  );
}

interface PageProps {
  client: Client;
  desk: Desk;
  fixed: Work | undefined;
  status: string;
  stop: () => void;
}

function Page({ client, desk, fixed, status, stop }: PageProps) {
  const [description, setDescription] = useState<Description>();
  const { program } = desk.work;
  // A failure is told by the run, and the next program asks again.
  useEffect(() => {
    if (!description)
      void client.describe().then((answer) => {
        if (!answer.problem) setDescription(answer);
      });
  }, [client, description, program]);
  useEffect(() => {
    document.title = `${program.name} – inlab`;
  }, [program.name]);
  const scene = useScene(desk, description, fixed);
  const { run, latest } = scene;
  // Answers belong to a program's object, so a copy has none.
  const runAgain = () => {
    desk.change((work) => ({ ...work, program: { ...work.program } }));
  };
  const isRunning = status === "Running…";
  return (
    <>
      <header>
        <h1>
          inlab <span id="name">{program.name}</span>
        </h1>
        {!fixed && <Menus desk={desk} />}
        {!fixed && (
          <div class="bar">
            <button id="run" title="Ctrl+Enter" onClick={runAgain}>
              Run
            </button>
            <button
              id="stop"
              aria-disabled={!isRunning}
              onClick={() => {
                if (isRunning) stop();
              }}
            >
              Stop
            </button>
            <span id="status" class="note">
              {status}
            </span>
          </div>
        )}
        <Figures metrics={latest?.problem ? undefined : latest?.metrics} isStale={!run} />
        <p id="notice" role="status">
          {desk.notice}
          {desk.notice && desk.canUndo && (
            <button
              id="undo"
              onClick={() => {
                history.back();
              }}
            >
              Undo
            </button>
          )}
        </p>
      </header>
      <main aria-busy={!run}>
        <Controls scene={scene} />
        <ProgramHalf scene={scene} runAgain={runAgain} />
        <ViewsHalf scene={scene} />
      </main>
    </>
  );
}

/** A run that failed has no figures, since they would be those of only a part of the program. */
function Figures({ metrics, isStale }: { metrics: Metrics | undefined; isStale: boolean }) {
  const known = METRICS.filter(([metric]) => metrics && metrics[metric] !== null && metric !== "total_fuel");
  return (
    <dl id="figures" class={isStale ? "stale" : undefined}>
      {known.map(([metric, name]) => (
        <div key={metric}>
          <dt>{name}</dt>
          <dd data-figure={metric}>{exact(metrics?.[metric] ?? null)}</dd>
        </div>
      ))}
    </dl>
  );
}

function Controls({ scene: { desk, description, fixed, latest, threshold, stops, changeSetting } }: { scene: Scene }) {
  const { setting } = desk.work;
  const fields = description && !fixed && { setting, description, run: latest, change: changeSetting };
  return (
    <section id="controls" aria-label="Settings">
      <p id="introduction">
        <strong>Inlining</strong> replaces a call with a copy of the function that it calls. <strong>Fuel</strong>{" "}
        counts the work that is done, so lower is better. Drag the slider and watch both change.{" "}
        <button
          class="call"
          onClick={() => {
            desk.change((work) => ({ ...work, tab: "Words" }));
            document.getElementById("tab-Words")?.focus();
          }}
        >
          What the other words mean
        </button>
      </p>
      {threshold !== undefined && (
        <Slider
          {...{ stops, threshold }}
          move={(to) => {
            changeSetting(withParameters(setting, { [THRESHOLD]: String(to) }));
          }}
        />
      )}
      {fields && <PolicyFields {...fields} />}
      {fields && <ParameterFields {...fields} />}
    </section>
  );
}
