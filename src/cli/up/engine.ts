import { type StdioOptions, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { progressLogVariable } from "../../provider/progress-log.ts";
import { FollowedFile } from "./follow.ts";
import { Halt } from "./halt.ts";

export type Stream = "stdout" | "stderr";

export interface Watcher {
  line(stream: Stream, line: string): void;
  progress?(line: string): void;
}

export interface Setting {
  readonly program: string;
  readonly directory: string;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
  say(text: string): void;
}

const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** Its console gives Ctrl-C to every process, and a signal from us would end the engine at once. */
const windows = process.platform === "win32";

/** Terraform or OpenTofu, with a private folder for the plan, which holds secrets, and for what the engine prints. */
export class Engine {
  readonly name: string;
  readonly folder = mkdtempSync(join(tmpdir(), "slipway-"));
  readonly #setting: Setting;
  #runs = 0;

  constructor(setting: Setting) {
    this.#setting = setting;
    this.name = basename(setting.program, ".exe");
    process.on("exit", this.close);
  }

  readonly close = (): void => {
    process.off("exit", this.close);
    rmSync(this.folder, { recursive: true, force: true });
  };

  /** Gives the exit status. The engine writes to files: a pipe would end it, state unsaved, if we were killed. */
  async run(args: readonly string[], watcher: Watcher): Promise<number> {
    const stem = join(this.folder, String(++this.#runs));
    const progress = new FollowedFile(`${stem}.progress`, (line) => watcher.progress?.(line));
    const stdout = new FollowedFile(`${stem}.stdout`, (line) => watcher.line("stdout", line));
    const stderr = new FollowedFile(`${stem}.stderr`, (line) => watcher.line("stderr", line));
    try {
      const stdio: StdioOptions = ["ignore", stdout.descriptor, stderr.descriptor];
      return await this.#start(args, stdio, { [progressLogVariable]: `${stem}.progress` });
    } finally {
      for (const file of [progress, stdout, stderr]) file.close();
    }
  }

  /** Lets the engine print and ask by itself. */
  handOver(args: readonly string[]): Promise<number> {
    return this.#start(args, "inherit", {});
  }

  async #start(args: readonly string[], stdio: StdioOptions, added: NodeJS.ProcessEnv): Promise<number> {
    const { program, directory, env, signal, say } = this.#setting;
    if (signal.aborted) throw new Halt();
    // A second interrupt makes the engine quit without saving. Out of the terminal's reach, it gets only ours.
    // Downloads hold no state, and Git may need the terminal to ask for a passphrase.
    const guarded = args[0] === "plan" || args[0] === "apply";
    const detached = guarded && !windows;
    const child = spawn(program, args, { cwd: directory, env: { ...env, ...added }, stdio, detached });
    const { pid } = child;
    const interrupt = (): void => {
      if (windows || pid === undefined) return;
      try {
        // To the whole group, as from a terminal, so that a provisioner's programs stop too.
        process.kill(detached ? -pid : pid, "SIGINT");
      } catch {
        // It has just ended by itself.
      }
    };
    const explain = (): void =>
      say(`slipway: waiting for ${this.name} to stop and save its state. To give that up: kill -INT ${pid}`);
    signal.addEventListener("abort", interrupt);
    if (guarded) for (const name of signals) process.on(name, explain);
    try {
      return await new Promise((resolve, reject) => {
        child.on("error", ({ message }) => reject(new Halt(`${program} cannot be started: ${message}`)));
        child.on("exit", (status, ender) => {
          if (ender && !signal.aborted) say(`slipway: ${this.name} was ended by ${ender}.`);
          resolve(status ?? 1);
        });
      });
    } finally {
      signal.removeEventListener("abort", interrupt);
      for (const name of signals) process.off(name, explain);
    }
  }
}
