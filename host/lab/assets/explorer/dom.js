// Makes elements. Text only ever goes in as text, so nothing in a program can become markup.

/** @typedef {Record<string, string | number>} Attributes */

/** @template {Element} E @param {E} node @param {Attributes} attributes @param {(Node | string)[]} children */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/** @param {string} tag @param {Attributes} attributes @param {(Node | string)[]} children */
function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {(Node | string)[]} children */
function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** @param {string} text */
function note(text) {
  return html("p", { class: "note" }, text);
}

/** @param {Count} count */
function exact(count) {
  return count === null ? "–" : count.toLocaleString("en");
}

/** @param {Count} count */
function brief(count) {
  return count === null ? "–" : count.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

/** Highlights all that comes from one line of the program. @param {string | null} line @param {boolean} scroll */
function link(line, scroll) {
  for (const node of document.querySelectorAll(".linked")) node.classList.remove("linked");
  if (!line || line === "0") return;
  for (const node of document.querySelectorAll(`[data-line="${line}"]`)) node.classList.add("linked");
  if (!scroll) return;
  for (const pane of document.querySelectorAll("#code .code")) {
    const first = pane.querySelector(".linked");
    if (first instanceof HTMLElement) pane.scrollTop = first.offsetTop - 40;
  }
}
