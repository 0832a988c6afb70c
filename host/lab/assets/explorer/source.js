// The program, with each call site marked by its verdict.

/** A site's name on the page, which lasts from one run to the next. @param {Site} site */
function siteKey(site) {
  return site.line ? `${site.line}:${site.start}` : JSON.stringify(site.names[0] ?? site.rulings[0].callee);
}

/** @param {Site} site */
function verdictOf(site) {
  const inlined = site.rulings.filter((ruling) => ruling.inlined).length;
  return inlined === site.rulings.length ? "inlined" : inlined === 0 ? "kept" : "mixed";
}

/** @param {Ruling} ruling */
function explain(ruling) {
  const flip = ruling.flip.length ? ` It would flip with ${ruling.flip.join(" and ")}.` : "";
  return `${ruling.callee}: ${ruling.inlined ? "inlined" : "kept"}; ${ruling.reason}.${flip}`;
}

/**
 * @param {string[]} lines @param {Site[]} sites @param {Problem | null} problem
 * @param {{ has(key: string): boolean }} forced @param {(site: Site) => void} choose
 */
function drawSource(lines, sites, problem, forced, choose) {
  /** @param {Site} site @param {string} text */
  const mark = (site, text) => {
    const [key, reasons] = [siteKey(site), site.rulings.map(explain).join("\n")];
    const kind = `site ${verdictOf(site)}${forced.has(key) ? " forced" : ""}`;
    const button = html("button", { type: "button", class: kind, title: reasons, "data-site": key }, text);
    button.addEventListener("click", () => choose(site));
    return button;
  };
  const rows = lines.map((text, index) => {
    const number = html("button", { type: "button", class: "number", title: "Show this line's code" }, `${index + 1}`);
    const row = html("div", { "data-line": index + 1 }, number);
    let done = 0;
    for (const site of sites.filter((each) => each.line === index + 1).sort((a, b) => a.start - b.start)) {
      if (site.start < done) continue;
      row.append(text.slice(done, site.start), mark(site, text.slice(site.start, site.end)));
      done = site.end;
    }
    row.append(text.slice(done));
    return row;
  });
  // A binary has no text, so its sites stand by themselves.
  rows.push(...sites.filter((site) => !site.line).map((site) => html("div", {}, mark(site, site.rulings[0].callee))));

  const message = problem && html("div", { class: "problem", role: "alert" }, problem.text);
  if (problem && message) rows.splice(problem.line, 0, message);
  const focused = document.activeElement?.getAttribute("data-site");
  byId("source").replaceChildren(...rows);
  message?.scrollIntoView({ block: "nearest" });
  for (const button of byId("source").querySelectorAll("button")) {
    if (focused && button.dataset.site === focused) button.focus();
  }
}
