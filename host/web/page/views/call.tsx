// Why the chosen call got its mark, and what it costs to decide otherwise.

import type { Answer, Run, Site } from "../answers.ts";
import { useRun, useWaitingText } from "../asking.ts";
import { runOf } from "../client.ts";
import { change, METRICS } from "../format.ts";
import { placeOf, siteKey } from "../sites.ts";
import { type Program, type Setting, unforced } from "../work.ts";
import { Note } from "./parts.tsx";

interface Props {
  site: Site;
  setting: Setting;
  /** A stored page has none. */
  changeSetting: ((setting: Setting) => void) | undefined;
}

export function Call({ site, setting, changeSetting }: Props) {
  const key = siteKey(site);
  const others = setting.forced.filter((forcing) => forcing.site !== key);
  const isForced = others.length < setting.forced.length;
  const inline = site.verdict === "kept";
  const toggle = () =>
    changeSetting?.({
      ...setting,
      forced: isForced ? others : [...others, { site: key, endings: site.endings, inline }],
    });
  return (
    <>
      <h2>
        The call at {placeOf(site)}, in {site.caller}
      </h2>
      {site.rulings.map(({ callee, inlined, reason, flip }, index) => (
        <p key={index} class="ruling">
          <code>{callee}</code>: {inlined ? "inlined" : "kept"}; {reason}.
          {flip.length > 0 && (
            <>
              {" "}
              It would flip with <code>{flip.join(" and ")}</code>.
            </>
          )}
        </p>
      ))}
      {changeSetting &&
        (isForced || site.endings.length > 0 ? (
          <button id="force" onClick={toggle}>
            {isForced ? "Stop forcing this call" : `Force it to be ${inline ? "inlined" : "kept"}`}
          </button>
        ) : (
          <Note>It cannot be forced, since the inliner was never asked about it.</Note>
        ))}
    </>
  );
}

interface ChangeProps {
  program: Program;
  setting: Setting;
  run: Answer<Run> | undefined;
  changeSetting: (setting: Setting) => void;
}

/** The run beside one that differs only in forcing nothing. */
export function ForcedChange({ program, setting, run, changeSetting }: ChangeProps) {
  const [before, waiting] = [useRun(runOf(program, unforced(setting))), useWaitingText()];
  const describe = () => {
    if (!run || !before) return waiting;
    if (run.problem) return "No change can be measured, since the forced run failed.";
    if (before.problem) return "No change can be measured, since the run with nothing forced failed.";
    const shown = METRICS.filter(
      ([metric]) => ["fuel", "cycles", "compile_fuel", "code_bytes"].includes(metric) && run.metrics[metric] !== null,
    );
    return `Measured change: ${shown.map(([metric, name]) => `${name} ${change(before.metrics[metric], run.metrics[metric])}`).join(", ")}.`;
  };
  return (
    <p>
      <strong id="change">{describe()}</strong>{" "}
      <button
        onClick={() => {
          changeSetting(unforced(setting));
        }}
      >
        Force nothing
      </button>
    </p>
  );
}
