// The figures of a run, its expansion tree and its code.

/** @param {string[]} titles @param {{ cells: string[], attributes?: Attributes }[]} rows */
function table(titles, rows) {
  const head = html("tr", {}, ...titles.map((title) => html("th", { scope: "col" }, title)));
  const body = rows.map((row) => html("tr", row.attributes ?? {}, ...row.cells.map((cell) => html("td", {}, cell))));
  return html("table", {}, head, ...body);
}

/** @param {[string, Count][]} figures */
function drawMetrics(figures) {
  const known = figures.filter(([, value]) => value !== null);
  byId("metrics").replaceChildren(...known.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, exact(value)))));
}

/** @param {View} view */
function drawTree({ tree, summary }) {
  const rows = tree.map(({ depth, name, frequency, deep, cost, self_cost: own, source }) => ({
    cells: [`${"   ".repeat(depth)}${name}`, brief(frequency), ...[deep.count, deep.ifs, deep.loops, deep.invokes, deep.allocs, cost, own].map(exact)],
    attributes: { class: depth ? "" : "heading", "data-line": source && !source.core ? source.line : 0 },
  }));
  const titles = ["Compilation, and what was inlined into it", "Frequency", "Nodes", "Ifs", "Loops", "Calls", "Allocs", summary.cost_unit, "own"];
  byId("tree").replaceChildren(rows.length ? table(titles, rows) : note("Nothing was optimised."));
}

/** @param {Pane[] | null | undefined} panes */
function drawCode(panes) {
  const sections = (panes ?? []).map(({ title, lines }) => {
    const rows = lines.map(([text, line]) => html("div", { "data-line": line }, text));
    return html("section", {}, html("h2", {}, title), html("div", { class: "code", tabindex: 0, "aria-label": title }, ...rows));
  });
  byId("code").replaceChildren(...(sections.length ? sections : [note("Nothing was optimised.")]));
}
