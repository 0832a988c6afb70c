import type { ComponentChildren } from "preact";

interface Props {
  names: string[];
  chosen: string;
  choose: (name: string) => void;
  children: ComponentChildren;
}

/** The tabs are one stop for the Tab key, and the arrow keys move between them. */
export function Tabs({ names, chosen, choose, children }: Props) {
  const move = (event: KeyboardEvent) => {
    const index = names.indexOf(chosen);
    const next = new Map([
      ["ArrowLeft", index - 1],
      ["ArrowRight", index + 1],
      ["Home", 0],
      ["End", -1],
    ]).get(event.key);
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    const name = names[(next + names.length) % names.length];
    choose(name);
    document.getElementById(`tab-${name}`)?.focus();
  };
  return (
    <section id="views" aria-label="Views">
      <div class="bar" role="tablist" aria-label="Views" onKeyDown={move}>
        {names.map((name) => (
          <button
            key={name}
            id={`tab-${name}`}
            role="tab"
            aria-controls="view"
            aria-selected={name === chosen}
            tabIndex={name === chosen ? 0 : -1}
            onClick={() => {
              choose(name);
            }}
          >
            {name}
          </button>
        ))}
      </div>
      <div id="view" key={chosen} role="tabpanel" aria-labelledby={`tab-${chosen}`} tabIndex={0}>
        {children}
      </div>
    </section>
  );
}
