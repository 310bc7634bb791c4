import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Writable } from "node:stream";
import { onTestFinished } from "vitest";
import { dispatch } from "../../src/cli/dispatch.ts";

/** A temporary folder that is the home too, and slipway run in it. No machine's role counts as credentials there. */
export function commandLine() {
  const cwd = mkdtempSync(join(tmpdir(), "slipway-cli-"));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  const env = { HOME: cwd, PATH: "", AWS_EC2_METADATA_DISABLED: "true", METADATA_SERVER_DETECTION: "none" };

  function write(name: string, text: string, mode = 0o644) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text, { mode });
  }

  async function slipway(args: string[], more = {}) {
    let text = "";
    const stream = () =>
      new Writable({
        write(data, _, done) {
          text += data;
          done();
        },
      });
    const status = await dispatch(args, { stdout: stream(), stderr: stream(), cwd, env: { ...env, ...more } });
    return { status, text };
  }
  return { cwd, write, slipway };
}
