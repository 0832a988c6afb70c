// The playground that SITE names, on a plain file server.

import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";

const { SITE = "../../target/site" } = process.env;
const TYPES: Record<string, string> = { ".html": "text/html", ".js": "text/javascript" };

export const siteFiles = new Map(readdirSync(SITE).map((name) => [name, readFileSync(join(SITE, name))]));

/** Serves `files` in a folder for as long as the tests last, and gives that folder's address. */
export async function serveFiles(files: Map<string, Uint8Array | string>): Promise<string> {
  const server = createServer(({ url = "" }, response) => {
    const name = url.replace("/class/", "") || "index.html";
    response.writeHead(files.has(name) ? 200 : 404, { "Content-Type": TYPES[extname(name)] ?? "application/gzip" });
    response.end(files.get(name));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/class/`;
}
