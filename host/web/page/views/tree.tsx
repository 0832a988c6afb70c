// What was inlined into each compilation, and what it cost.

import { useAnswer } from "../asking.ts";
import { treeOf } from "../client.ts";
import { brief, costUnit, exact } from "../format.ts";
import { focusOnChain, isLinked, type Link } from "../sites.ts";
import type { Program, Setting } from "../work.ts";
import { LeftOut, Missing, Note, Table } from "./parts.tsx";

export function Tree({ program, setting, link }: { program: Program; setting: Setting; link: Link }) {
  const tree = useAnswer(treeOf(program, setting));
  if (!tree || tree.problem) return <Missing problem={tree?.problem} />;
  if (tree.rows.length === 0) return <Note>Nothing was optimised, so nothing was inlined.</Note>;
  const unit = costUnit(setting.target);
  return (
    <>
      <Note>
        Under each compilation stands what was inlined into it. A row's figures include the rows within it, except for
        the last.
      </Note>
      <LeftOut
        count={tree.left_out}
        what="more rows are not shown. `inlab explain --view methods --all` prints them."
      />
      <Table
        titles={["Function", "Runs per entry", "Nodes", "Ifs", "Loops", "Calls", "Allocations", unit, `own ${unit}`]}
      >
        {tree.rows.map(({ depth, name, frequency, counts, cost, own_cost: own, call }, index) => {
          const chain = call ? [call] : [];
          return (
            <tr
              key={index}
              class={depth === 0 ? "heading" : isLinked(link.focus, chain) ? "linked" : undefined}
              onClick={() => {
                link.point(focusOnChain(chain));
              }}
            >
              <td style={{ paddingLeft: `${depth + 0.5}em` }}>{name}</td>
              <td>{brief(frequency)}</td>
              {[counts.count, counts.ifs, counts.loops, counts.invokes, counts.allocs, cost, own].map(
                (count, column) => (
                  <td key={column}>{exact(count)}</td>
                ),
              )}
            </tr>
          );
        })}
      </Table>
    </>
  );
}
