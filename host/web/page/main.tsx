// Starts the page with the backend that its data name. Read app.tsx next.

import { render } from "preact";
import { App } from "./app.tsx";
import { serverBackend } from "./backend/server.ts";
import { type Stored, storedBackend } from "./backend/stored.ts";
import { workerBackend } from "./backend/worker.ts";
import { Client } from "./client.ts";
import { newWork, THRESHOLD, type Work } from "./work.ts";

function storedWork({ program, target, threshold }: Stored): Work {
  return { ...newWork(program), setting: { target, parameters: { [THRESHOLD]: String(threshold) }, forced: [] } };
}

const data = JSON.parse(document.getElementById("data")?.textContent ?? "") as
  Stored | { backend: "server" | "worker" };
const start =
  data.backend === "stored"
    ? () => storedBackend(data)
    : { server: serverBackend, worker: workerBackend }[data.backend];
const root = document.body.appendChild(Object.assign(document.createElement("div"), { id: "page" }));
render(<App client={new Client(start)} fixed={data.backend === "stored" ? storedWork(data) : undefined} />, root);
