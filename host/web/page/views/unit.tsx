// One compilation, which Graph and Code both show.

import type { ComponentChildren } from "preact";
import type { Unit } from "../answers.ts";
import { useAnswer } from "../asking.ts";
import { unitOf } from "../client.ts";
import type { Program, Setting } from "../work.ts";
import { LeftOut, Missing, Note } from "./parts.tsx";

interface Props {
  program: Program;
  setting: Setting;
  rank: number;
  setRank: (rank: number) => void;
  children: (unit: Unit) => ComponentChildren;
}

export function Compilation({ program, setting, rank, setRank, children }: Props) {
  const hottest = useAnswer(unitOf(0)(program, setting));
  const shown = rank < (hottest?.titles?.length ?? 0) ? rank : 0;
  const unit = useAnswer(hottest && unitOf(shown)(program, setting));
  if (!hottest || hottest.problem) return <Missing problem={hottest?.problem} />;
  if (hottest.titles.length === 0) return <Note>Nothing was optimised, so there is no compilation to show.</Note>;
  return (
    <>
      <label class="bar">
        Compilation
        <select
          id="unit"
          value={shown}
          onChange={({ currentTarget }) => {
            setRank(currentTarget.selectedIndex);
          }}
        >
          {hottest.titles.map((title, index) => (
            <option key={index} value={index}>
              {title}
            </option>
          ))}
        </select>
      </label>
      <LeftOut count={hottest.left_out} what="more are not stored in this page." />
      {unit && !unit.problem ? children(unit) : <Missing problem={unit?.problem} />}
    </>
  );
}
