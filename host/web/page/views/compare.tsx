// Two settings side by side.

import type { Answer, Description, Run, Site } from "../answers.ts";
import { useRun } from "../asking.ts";
import { runOf } from "../client.ts";
import { ParameterFields, PolicyFields, type SettingProps } from "../controls/settings.tsx";
import { change, exact, METRICS } from "../format.ts";
import { calleesOf, placeOf, siteKey } from "../sites.ts";
import type { Work } from "../work.ts";
import { Mark, Missing, Note, Table } from "./parts.tsx";

interface Props {
  work: Work;
  description: Description;
  run: Answer<Run> | undefined;
  changeWork: (change: Partial<Work>) => void;
}

export function Compare({ work: { program, setting, other }, description, run, changeWork }: Props) {
  const otherRun = useRun(runOf(program, other));
  return (
    <>
      <div class="sides">
        <Side
          name="A"
          {...{ setting, description, run }}
          change={(next) => {
            changeWork({ setting: next });
          }}
        />
        <Side
          name="B"
          setting={other}
          description={description}
          run={otherRun}
          change={(next) => {
            changeWork({ other: next });
          }}
        />
      </div>
      <div class="bar">
        <button
          onClick={() => {
            changeWork({ setting: other, other: setting });
          }}
        >
          Swap A and B
        </button>
        <button
          onClick={() => {
            changeWork({ other: setting });
          }}
        >
          Copy A to B
        </button>
        <Note>The rest of the page shows A.</Note>
      </div>
      {run && !run.problem && otherRun && !otherRun.problem && <Differences a={run} b={otherRun} />}
    </>
  );
}

function Side({ name, ...props }: SettingProps & { name: string }) {
  const { run, setting } = props;
  return (
    <fieldset name={name}>
      <legend>Setting {name}</legend>
      <PolicyFields {...props} />
      <ParameterFields {...props} />
      {setting.forced.length > 0 && <Note>Forced calls: {setting.forced.length}</Note>}
      {run?.notes?.map((note) => (
        <Note key={note}>{note}</Note>
      ))}
      {(!run || (run.problem && !run.problem.setting)) && <Missing problem={run?.problem} />}
    </fieldset>
  );
}

function Differences({ a, b }: { a: Run; b: Run }) {
  const [inA, inB] = [a, b].map((run) => new Map(run.sites.map((site) => [siteKey(site), site])));
  const differing = [...new Map([...inB, ...inA])].filter(([key]) => inA.get(key)?.verdict !== inB.get(key)?.verdict);
  differing.sort(([, first], [, second]) => first.construct[1] - second.construct[1]);
  const cell = (site: Site | undefined) => <td>{site ? <Mark verdict={site.verdict} /> : "no mark"}</td>;
  return (
    <div id="differences">
      <Table titles={["Figure", "A", "B", "From A to B"]}>
        {METRICS.filter(([metric]) => a.metrics[metric] !== null || b.metrics[metric] !== null).map(
          ([metric, name]) => (
            <tr key={metric} data-compared={metric}>
              <th scope="row">{name}</th>
              <td>{exact(a.metrics[metric])}</td>
              <td>{exact(b.metrics[metric])}</td>
              <td>{change(a.metrics[metric], b.metrics[metric])}</td>
            </tr>
          ),
        )}
      </Table>
      {differing.length === 0 ? (
        <Note>Every call has the same mark under both.</Note>
      ) : (
        <Table titles={["Calls that differ", "A", "B"]}>
          {differing.map(([key, site]) => (
            <tr key={key}>
              <th scope="row">
                {calleesOf(site)}, {placeOf(site)}
              </th>
              {cell(inA.get(key))}
              {cell(inB.get(key))}
            </tr>
          ))}
        </Table>
      )}
    </div>
  );
}
