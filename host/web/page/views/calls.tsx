// Every call of the program, under the function that it is written in.

import type { Site } from "../answers.ts";
import { exact } from "../format.ts";
import { calleesOf, placeOf, siteKey } from "../sites.ts";
import { Mark, Note, Table } from "./parts.tsx";

interface Props {
  sites: Site[];
  chosen: string;
  choose: (site: Site) => void;
}

/** The list is one stop for the Tab key, and the arrow keys move in it. */
export function Calls({ sites, chosen, choose }: Props) {
  if (sites.length === 0) return <Note>The program made no call that could be inlined.</Note>;
  const stop = sites.some((site) => siteKey(site) === chosen) ? chosen : siteKey(sites[0]);
  const row = (site: Site) => (
    <tr key={siteKey(site)} class={siteKey(site) === chosen ? "linked" : undefined}>
      <td>
        <button
          class="call"
          tabIndex={siteKey(site) === stop ? 0 : -1}
          onKeyDown={move}
          onClick={() => {
            choose(site);
          }}
        >
          {calleesOf(site)}
        </button>
      </td>
      <td>{placeOf(site)}</td>
      <td>{exact(site.rulings.reduce((sum, { calls }) => sum + (calls ?? 0), 0))}</td>
      <td>
        <Mark verdict={site.verdict} />
      </td>
    </tr>
  );
  return (
    <Table titles={["Call", "At", "Runs when decided", "Mark"]}>
      {[...Map.groupBy(sites, (site) => site.caller)].map(([caller, own]) => [
        <tr key={caller} class="heading">
          <th scope="rowgroup" colSpan={4}>
            In {caller}
          </th>
        </tr>,
        ...own.map(row),
      ])}
    </Table>
  );
}

function move(event: KeyboardEvent) {
  const step = new Map([
    ["ArrowUp", -1],
    ["ArrowDown", 1],
  ]).get(event.key);
  if (!step) return;
  event.preventDefault();
  const button = event.currentTarget as HTMLButtonElement;
  const all = [...(button.closest("table")?.querySelectorAll("button") ?? [])];
  const next = all.at((all.indexOf(button) + step) % all.length);
  next?.focus();
  next?.click();
}
