// The state of the page and its controls. An exported page has its data in it; a served one asks for each run.

/** @type {PageData} */
const data = JSON.parse(byId("data").textContent ?? "");
const isServed = !data.view;

const state = {
  view: data.view,
  curves: data.curves,
  /** @type {Problem | null} */
  problem: data.view?.summary.message ? { line: 0, text: data.view.summary.message } : null,
  source: data.examples?.[0][1] ?? "",
  /** @type {Record<string, string>} Only the controls that the user has moved, since a policy sets the others. */
  settings: {},
  threshold: data.threshold,
  /** @type {Map<string, [object, boolean][]>} The decisions forced at each site. */
  forced: new Map(),
  /** @type {Metrics | undefined} Those of the last run in which nothing was forced. */
  unforced: undefined,
  chosenSite: "",
  tab: "curves",
  unit: 0,
  step: 0,
  /** @type {Record<string, AbortController | undefined>} The newest request to each path; older ones are given up. */
  newest: {},
};

/** An exported page has one run in full, and for the other thresholds only their sites and figures. */
function otherPoint() {
  return isServed || state.threshold === data.threshold ? undefined : state.curves?.find((point) => point.threshold === state.threshold);
}

function draw() {
  const { view } = state;
  const [point, metrics] = [otherPoint(), view?.summary.metrics];
  const sites = point?.sites ?? view?.sites ?? [];
  byId("program").textContent = view?.summary.program ?? "";
  byId("threshold-value").value = `inline.threshold = ${exact(state.threshold)}`;
  byId("threshold").setAttribute("aria-valuetext", `${state.threshold} calls`);
  byId("stdout").textContent = view?.stdout ?? "";
  if (point) {
    const compiling = point.total_fuel === null ? null : point.total_fuel - (point.fuel ?? 0);
    drawMetrics([["fuel", point.fuel], ["compile fuel", compiling], ["code bytes", point.code_bytes], ["inlined", point.inlined]]);
  } else if (metrics) {
    drawMetrics([["fuel", metrics.fuel], ["simulated cycles", metrics.cycles], ["compile fuel", metrics.compile_fuel],
      ["code bytes", metrics.code_bytes], ["inlined", metrics.inlined], ["deoptimisations", metrics.deopts]]);
  } else {
    drawMetrics([]);
  }
  drawSource(view?.source ?? state.source.split("\n"), sites, state.problem, state.forced, chooseSite);
  drawDetail(sites.find((site) => siteKey(site) === state.chosenSite));
  drawTab();
}

function drawTab() {
  const { view, tab } = state;
  for (const button of byId("tabs").children) {
    const id = button.getAttribute("aria-controls") ?? "";
    button.setAttribute("aria-selected", String(id === tab));
    byId(id).hidden = id !== tab;
  }
  const units = (view?.units ?? []).filter((unit) => isServed || unit.code);
  byId("unit").replaceChildren(...units.map((unit, index) => html("option", { value: index }, unit.title)));
  byId("unit").value = String(state.unit);
  byId("unit").hidden = !units.length || !["graph", "code"].includes(tab);
  byId("fixed").hidden = tab === "curves" || !otherPoint();
  byId("fixed").textContent = `This view is of the run with inline.threshold = ${data.threshold}.`;
  if (tab === "curves") drawCurves(state.curves, state.threshold, state.problem ? "The program has to run first." : "Measuring…");
  if (tab === "graph") drawGraph(units[state.unit]?.graphs, state.step);
  if (tab === "code") drawCode(units[state.unit]?.code);
  if (tab === "tree" || tab === "timeline") byId(tab).replaceChildren();
  if (tab === "tree" && view) drawTree(view);
  if (tab === "timeline" && view) drawTimeline(view);
}

/** @param {Site | undefined} site */
function drawDetail(site) {
  const parts = (site?.rulings ?? []).map((ruling) => html("p", {}, explain(ruling)));
  const [before, after] = [state.unforced, state.view?.summary.metrics];
  if (state.forced.size && before && after) {
    /** @param {string} name @param {"fuel" | "compile_fuel" | "code_bytes"} key */
    const change = (name, key) => {
      const [from, to] = [before[key], after[key]];
      const percent = from && to ? (to / from - 1).toLocaleString("en", { style: "percent", signDisplay: "always", maximumFractionDigits: 1 }) : "";
      return percent ? [`${name} ${percent}`] : [];
    };
    const changes = [...change("fuel", "fuel"), ...change("compile fuel", "compile_fuel"), ...change("code bytes", "code_bytes")];
    const undo = html("button", { type: "button" }, "Stop forcing");
    undo.addEventListener("click", () => restart({ curves: false }));
    parts.push(html("p", { id: "change" }, html("strong", {}, `Measured change: ${changes.join(", ")} `), undo));
  }
  byId("detail").replaceChildren(...parts);
}

/** @param {Site} site */
function chooseSite(site) {
  state.chosenSite = siteKey(site);
  if (!isServed || !site.names.length) return draw();
  const inline = verdictOf(site) === "kept";
  if (!state.forced.delete(state.chosenSite)) state.forced.set(state.chosenSite, site.names.map((name) => [name, inline]));
  state.unit = 0;
  void run();
}

/** Gives nothing if a newer request has been made meanwhile. @param {string} path @returns {Promise<Answer | undefined>} */
async function ask(path) {
  state.newest[path]?.abort();
  const { signal } = (state.newest[path] = new AbortController());
  const settings = { ...state.settings, "inline.threshold": String(state.threshold) };
  const forced = path === "run" ? [...state.forced.values()].flat() : [];
  const body = JSON.stringify({ source: state.source, settings, forced, unit: state.unit });
  // The server can give up only the curves. Hanging up on runs would let them pile up there.
  const answer = await fetch(path, { method: "POST", body, signal: path === "curves" ? signal : null })
    .then(async (response) => (response.ok ? response.json() : { problem: { line: 0, text: await response.text() } }))
    .catch(() => ({ problem: { line: 0, text: "The server does not answer. Is inlab serve still running?" } }));
  return signal.aborted ? undefined : answer;
}

async function run() {
  byId("status").textContent = "Running…";
  const answer = await ask("run");
  if (!answer) return;
  byId("status").textContent = "";
  Object.assign(state, { view: answer.view, problem: answer.problem ?? null, step: 0 });
  for (const input of byId("controls").querySelectorAll("input")) {
    if (!(input.name in state.settings)) input.value = answer.settings?.[input.name] ?? input.value;
  }
  if (!state.forced.size) state.unforced = answer.view?.summary.metrics;
  draw();
  if (state.curves || state.problem) return;
  state.curves = (await ask("curves"))?.curves ?? state.curves;
  if (state.tab === "curves") drawTab();
}

/** Runs again with nothing forced. @param {{ curves: boolean }} stale */
function restart(stale) {
  state.forced.clear();
  state.unit = 0;
  if (stale.curves) {
    state.curves = undefined;
    state.newest.curves?.abort();
  }
  void run();
}

/** @param {boolean} editing */
function setEditing(editing) {
  for (const id of ["editor", "run"]) byId(id).hidden = !editing;
  for (const id of ["source", "edit", "legend", "detail"]) byId(id).hidden = editing;
  byId(editing ? "editor" : "edit").focus();
}

/** @param {string} source */
function runSource(source) {
  byId("editor").value = state.source = source;
  state.chosenSite = "";
  restart({ curves: true });
}

function setUpEditor() {
  byId("tools").hidden = false;
  byId("legend-hint").textContent = "Choose one to force the opposite.";
  byId("edit").addEventListener("click", () => setEditing(true));
  byId("run").addEventListener("click", () => {
    setEditing(false);
    runSource(byId("editor").value);
  });
  byId("editor").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    byId("run").click();
  });
  byId("examples").append(...(data.examples ?? []).map(([title, text]) => html("option", { value: text }, title)));
  byId("examples").addEventListener("change", () => runSource(byId("examples").value));
  for (const { name, value, help, choices } of (data.controls ?? []).filter((control) => control.name !== "inline.threshold")) {
    const options = choices.map((choice) => html("option", {}, choice));
    const input = /** @type {HTMLInputElement} */ (options.length ? html("select", {}, ...options) : html("input", { type: "number", min: 0, name }));
    input.value = value;
    input.addEventListener("change", () => {
      state.settings[name] = input.value;
      restart({ curves: true });
    });
    byId("controls").append(html("label", {}, html("span", { title: help }, name), input));
  }
  runSource(state.source);
}

/** @param {number} step */
function goToStep(step) {
  state.step = Math.max(0, Math.min(step, Number(byId("step").max)));
  drawTab();
}

function setUp() {
  const slider = byId("threshold");
  slider.max = String(data.thresholds.length - 1);
  slider.value = String(data.thresholds.indexOf(data.threshold));
  slider.addEventListener("input", () => {
    state.threshold = data.thresholds[Number(slider.value)];
    draw();
  });
  if (isServed) slider.addEventListener("change", () => restart({ curves: false }));
  for (const button of byId("tabs").children) {
    button.addEventListener("click", () => {
      state.tab = button.getAttribute("aria-controls") ?? state.tab;
      drawTab();
    });
  }
  byId("unit").addEventListener("change", () => {
    Object.assign(state, { unit: Number(byId("unit").value), step: 0 });
    if (isServed) void run();
    else drawTab();
  });
  byId("previous").addEventListener("click", () => goToStep(state.step - 1));
  byId("next").addEventListener("click", () => goToStep(state.step + 1));
  byId("step").addEventListener("input", () => goToStep(Number(byId("step").value)));
  for (const kind of ["mouseover", "focusin"]) {
    document.addEventListener(kind, ({ target }) => {
      const row = target instanceof Element ? target.closest("[data-line]") : null;
      if (row) link(row.getAttribute("data-line"), byId("source").contains(row));
    });
  }
  draw();
  if (isServed) setUpEditor();
}

setUp();
