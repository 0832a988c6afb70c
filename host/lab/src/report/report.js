// Sorts a table when a heading is pressed, and shows a point's figures under its plot. The page is whole without this.

for (const heading of document.querySelectorAll("th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  if (button.textContent) heading.append(button);
}

/** @param {HTMLTableCellElement} heading */
function sortBy(heading) {
  const table = /** @type {HTMLTableElement} */ (heading.closest("table"));
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  table.querySelectorAll("th").forEach((other) => (other.ariaSort = null));
  heading.ariaSort = sign > 0 ? "ascending" : "descending";

  const words = new Intl.Collator("en", { numeric: true });
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent ?? "";
    return { row, text, value: heading.classList.contains("n") ? parseFloat(text) : 0 };
  });
  // A cell without a figure comes last in both directions.
  keyed.sort((a, b) => +isNaN(a.value) - +isNaN(b.value) || sign * (a.value - b.value || words.compare(a.text, b.text)));
  table.tBodies[0].append(...keyed.map(({ row }) => row));
}

for (const figure of document.querySelectorAll("figure")) {
  const shown = document.createElement("pre");
  figure.querySelector(".marks")?.addEventListener("click", (event) => {
    const title = /** @type {Element} */ (event.target).closest("rect")?.querySelector("title");
    if (!title) return;
    event.preventDefault();
    shown.textContent = title.textContent;
    figure.append(shown);
    shown.scrollIntoView({ block: "nearest" });
  });
}
