// Makes the page one file, host/lab/assets/explorer.html. That is checked in, so that cargo needs no Node.js.
// With --check it only fails if the file is out of date.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { build } from "esbuild";
import { Marked } from "marked";

const PAGE = "../lab/assets/explorer.html";

/** @param {string} path */
const read = (path) => readFileSync(path, "utf8");
/** @param {string} text */
const escaped = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A line of a lab's shell code, with a button if the page can do the same. @param {string} line */
function command(line) {
  const button = `<button data-command="${escaped(line)}" aria-label="Try ${escaped(line)}">Try</button>`;
  return `<div class="command"><code>${escaped(line)}</code>${/^inlab (run|explain|emit|diff) /.test(line) ? button : ""}</div>`;
}

const markdown = new Marked({
  renderer: {
    code: ({ text }) => text.split("\n").map(command).join(""),
    heading({ tokens, depth }) {
      return `<h${depth + 1}>${this.parser.parseInline(tokens)}</h${depth + 1}>`;
    },
    // The files that a lab links to are not beside the page.
    link({ tokens }) {
      return this.parser.parseInline(tokens);
    },
  },
});

/** @type {import("esbuild").Plugin} */
const labs = {
  name: "labs",
  setup(builder) {
    builder.onLoad({ filter: /\.md$/ }, ({ path }) => {
      const text = read(path).replace(/Work\s+in\s+a\s+\[copy[^)]*\)\./, "");
      const html = markdown.parse(text, { async: false }).replaceAll("<th></th>", "<td></td>");
      return { contents: JSON.stringify({ title: text.slice(2, text.indexOf("\n")), html }), loader: "json" };
    });
  },
};

/** The licences of the libraries in the page, each text once. @param {string[]} inputs */
function licences(inputs) {
  const names = new Set(inputs.flatMap((path) => /^node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.slice(1) ?? []));
  /** @type {Map<string, string[]>} */
  const users = new Map();
  for (const name of [...names].sort()) {
    const file = readdirSync(`node_modules/${name}`).find((each) => /^licen[cs]e/i.test(each));
    if (!file) throw new Error(`${name} has no licence file`);
    const text = read(`node_modules/${name}/${file}`).replaceAll("\r", "").trim();
    users.set(text, [...(users.get(text) ?? []), name]);
  }
  return [...users].map(([text, own]) => `${own.join(", ")}:\n\n${text}`).join("\n\n");
}

const { outputFiles, metafile } = await build({
  entryPoints: ["page/main.tsx", "page/style.css"],
  outdir: "out",
  write: false,
  bundle: true,
  minify: true,
  metafile: true,
  loader: { ".rb": "text", ".wat": "text" },
  plugins: [labs],
});
const [script, style] = outputFiles.map((file) => file.text);
const page =
  read("page/index.html")
    .replace("/* style */", () => style)
    .replace("/* script */", () => script) +
  `<!-- Built from host/web/page in inlab's source, with these libraries.\n\n${licences(Object.keys(metafile.inputs))}\n-->\n`;

if (!process.argv.includes("--check")) {
  writeFileSync(PAGE, page);
} else if (read(PAGE) !== page) {
  process.stderr.write("host/lab/assets/explorer.html is out of date: run `npm run build` in host/web\n");
  process.exitCode = 1;
}
