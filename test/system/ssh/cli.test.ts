import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { eventually, processList, scratch } from "./harness.ts";
import { startServer, type TestServer } from "./servers.ts";

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
  return server.stop;
});

/** With an empty PATH, as no local tool may be needed. */
function slipway(command: string, ...args: string[]) {
  const loader = createRequire(import.meta.url).resolve("tsx");
  const line = [
    "--import",
    loader,
    resolve("src/cli/main.ts"),
    command,
    server.destination,
    "-i",
    server.keyFile,
    ...args,
  ];
  const child = spawn(process.execPath, line, { env: { PATH: "", HOME: scratch() } });
  const printed = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].on("data", (data) => {
      printed[stream] = Buffer.concat([printed[stream], data]);
    });
  }
  return { child, printed, status: once(child, "close").then(([status]) => status) };
}

test("binary data goes up and comes back, with the command's status", async () => {
  const source = join(scratch(), "data");
  writeFileSync(source, randomBytes(3_000_000));
  expect(await slipway("upload", source, "~/").status).toBe(0);
  const { printed, status } = slipway("run", "--", "cat data; exit 42");
  expect(await status).toBe(42);
  expect(printed.stdout.equals(readFileSync(source))).toBe(true);
});

test("Ctrl-C stops the command on the server", async () => {
  const seconds = String(1e7 + process.pid);
  const { child, printed, status } = slipway("run", "--env", `SECONDS_LEFT=${seconds}`, "--", "sleep $SECONDS_LEFT");
  await eventually(() => expect(processList()).toContain(`sleep ${seconds}`));
  child.kill("SIGINT");
  expect(await status).not.toBe(0);
  expect(String(printed.stderr)).toContain("interrupted");
  await eventually(() => expect(processList()).not.toContain(`sleep ${seconds}`));
});
