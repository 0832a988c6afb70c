// The control-flow graph at one step. Its layout comes ready-made.

const GRAPH_LINE_HEIGHT = 15;
/** A graph is shrunk to fit, but not so far that its text cannot be read. */
const SMALLEST_GRAPH_SCALE = 0.7;

/** @param {Steps | null | undefined} graphs @param {number} index */
function drawGraph(graphs, index) {
  const step = graphs?.steps[index];
  byId("step").max = String(Math.max(0, (graphs?.steps.length ?? 0) - 1));
  byId("step").value = String(index);
  if (!graphs || !step) {
    byId("step-title").textContent = "";
    return byId("drawing").replaceChildren(note(graphs ? "This graph is too large to draw." : "Nothing was optimised."));
  }
  const omitted = graphs.omitted ? `; ${graphs.omitted} large steps left out` : "";
  byId("step-title").textContent = `${index + 1} of ${graphs.steps.length}: ${step.title} (${step.size} nodes${omitted})`;

  const head = svg("path", { d: "M0 0L8 4L0 8z" });
  const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto-start-reverse" };
  const parts = [svg("marker", arrow, head)];
  for (const [d, backwards] of step.edges) {
    parts.push(svg("path", { class: "edge", d, [backwards ? "marker-start" : "marker-end"]: "url(#arrow)" }));
  }
  step.boxes.forEach(([x, y, width, height], block) => {
    parts.push(svg("rect", { class: "block", x, y, width, height, rx: 4 }));
    step.blocks[block].forEach((number, row) => {
      const [text, line] = graphs.lines[number < 0 ? ~number : number];
      const area = { x: x + 1, y: y + 5 + row * GRAPH_LINE_HEIGHT, width: width - 2, height: GRAPH_LINE_HEIGHT };
      if (number < 0) parts.push(svg("rect", { class: "changed", ...area }));
      parts.push(svg("rect", { class: "row", "data-line": line, ...area }));
      const place = { x: x + 7, y: area.y + 11.5, "data-line": line, "font-weight": row ? "normal" : "bold" };
      parts.push(svg("text", place, text));
    });
  });

  const panel = byId("drawing");
  const picture = /** @type {SVGSVGElement} */ (svg("svg", {}, ...parts));
  panel.replaceChildren(picture);
  const box = picture.getBBox();
  const [width, height] = [box.width + 20, box.height + 20];
  const zoom = parseFloat(getComputedStyle(panel).fontSize) / 14;
  const fitting = Math.min(panel.clientWidth / width, panel.clientHeight / height, 1.2 * zoom);
  const scale = Math.max(fitting, SMALLEST_GRAPH_SCALE * zoom);
  fill(picture, { viewBox: `${box.x - 10} ${box.y - 10} ${width} ${height}`, width: Math.floor(width * scale), height: Math.floor(height * scale) }, []);
  picture.querySelector(".changed")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}
