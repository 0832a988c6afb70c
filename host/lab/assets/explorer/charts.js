// The curves against the threshold, and the timeline of the warm-up.

const CHART = { width: 380, height: 220, left: 46, right: 22, top: 10, bottom: 36 };

/** Axes from 0 to a round number above `most`. @param {number} most @param {string} xLabel @param {number} width */
function axes(most, xLabel, width = CHART.width) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 4) / 4));
  const step = power * ([1, 2, 5].find((factor) => 4 * factor * power >= most) ?? 10);
  const [top, floor] = [Math.max(1, Math.ceil(most / step)) * step, CHART.height - CHART.bottom];
  /** @param {number} value */
  const y = (value) => floor - ((floor - CHART.top) * value) / top;
  /** @param {number} share */
  const x = (share) => CHART.left + (width - CHART.left - CHART.right) * share;
  const chart = svg("svg", { class: "chart", viewBox: `0 0 ${width} ${CHART.height}`, role: "img" });
  for (let value = 0; value <= top; value += step) {
    chart.append(svg("line", { class: "grid", x1: x(0), x2: x(1), y1: y(value), y2: y(value) }));
    chart.append(svg("text", { x: x(0) - 6, y: y(value) + 4, "text-anchor": "end" }, brief(value)));
  }
  chart.append(svg("text", { x: x(0.5), y: CHART.height - 3, "text-anchor": "middle" }, xLabel));
  /** @param {number} share @param {number} value */
  const tick = (share, value) => chart.append(svg("text", { x: x(share), y: floor + 16, "text-anchor": "middle" }, brief(value)));
  return { chart, x, y, tick };
}

/**
 * @param {string} title @param {CurvePoint[]} points @param {number} threshold
 * @param {[string, (point: CurvePoint) => Count][]} series
 */
function curveFigure(title, points, threshold, series) {
  const values = series.flatMap(([, value]) => points.map((point) => value(point) ?? 0));
  const { chart, x, y, tick } = axes(Math.max(...values), "inline.threshold (calls, log scale)");
  /** @param {number} calls */
  const share = (calls) => Math.log(Math.max(calls, 1)) / Math.log(points[points.length - 1].threshold);
  const caption = html("figcaption", {}, title);
  points.forEach((point) => tick(share(point.threshold), point.threshold));
  chart.append(svg("line", { class: "cursor", x1: x(share(threshold)), x2: x(share(threshold)), y1: CHART.top, y2: y(0) }));
  series.forEach(([name, value], index) => {
    const known = points.filter((point) => value(point) !== null);
    const places = known.map((point) => [x(share(point.threshold)), y(value(point) ?? 0)]);
    const kind = `series-${index}`;
    chart.append(svg("polyline", { class: kind, points: places.join(" ") }));
    places.forEach(([cx, cy], at) => chart.append(svg("circle", { class: kind, cx, cy, r: known[at].threshold === threshold ? 6 : 2.5 })));
    const here = points.find((point) => point.threshold === threshold);
    caption.append(html("span", { class: kind }, `${series.length > 1 ? ["━ ", "╍ "][index] : ""}${name} ${brief(here ? value(here) : null)}`));
  });
  chart.setAttribute("aria-label", caption.textContent ?? title);
  return html("figure", {}, caption, chart);
}

/** @param {CurvePoint[] | undefined} points @param {number} threshold @param {string} otherwise */
function drawCurves(points, threshold, otherwise) {
  if (!points) return byId("curves").replaceChildren(note(otherwise));
  byId("curves").replaceChildren(
    curveFigure("Fuel to run", points, threshold, [["", (point) => point.fuel]]),
    curveFigure("Fuel to compile and run", points, threshold, [["", (point) => point.total_fuel]]),
    curveFigure("Simulated cycles", points, threshold, [["x86-64", (point) => point.x86_cycles], ["s390x", (point) => point.s390x_cycles]]),
    curveFigure("Bytes of Wasm code", points, threshold, [["", (point) => point.code_bytes]]),
  );
}

/** @param {View} view */
function drawTimeline({ timeline: { events }, summary }) {
  const unit = summary.cost_unit;
  const end = Math.log(Math.max(events[events.length - 1].at, 10));
  const changes = events.filter(({ event }) => ["compile", "deopt", "leave"].includes(event));
  const most = Math.max(0, ...changes.map((change) => change.compile_fuel ?? 0));
  const { chart, x, y, tick } = axes(most, `${unit} that the program has used (log scale)`, 2 * CHART.width);
  const start = Math.log(10) * Math.floor(Math.log10(Math.max(1, changes[0]?.at ?? 1)));
  /** @param {number} at */
  const share = (at) => (Math.log(Math.max(at, 1)) - start) / (end - start || 1);
  for (let at = Math.round(Math.exp(start)); share(at) <= 1; at *= 10) tick(share(at), at);
  for (const { event, at, compile_fuel: fuel, what } of changes) {
    const [left, top, title] = [x(share(at)), Math.min(y(fuel ?? 0), y(0) - 4), svg("title", {}, what)];
    chart.append(
      event === "compile"
        ? svg("rect", { class: "series-0", x: left - 2, y: top, width: 4, height: y(0) - top }, title)
        : svg("path", { class: "series-1", d: `M${left} ${CHART.top + 14}l-7 -14h14z` }, title),
    );
  }
  const key = [html("span", { class: "series-0" }, "▮ a compilation, as tall as its fuel"), html("span", { class: "series-1" }, "▼ optimised code is left")];
  chart.setAttribute("aria-label", "The events of the table below");
  const rows = changes.map((change) => ({ cells: [`${change.event} ${change.what}`, exact(change.at), exact(change.compile_fuel)] }));
  const figure = html("figure", {}, html("figcaption", {}, "Warm-up", ...key), chart);
  byId("timeline").replaceChildren(figure, table(["Event", `At (${unit})`, "Compile fuel"], rows));
}
