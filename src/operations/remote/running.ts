// The `run` operation: look for an earlier run, upload, run the job, settle the record.
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { formatAddress } from "../../ssh/address.ts";
import { localPath } from "../../ssh/local-paths.ts";
import { OperationError, stoppedAt } from "../../support/errors.ts";
import { type Context, milliseconds } from "../define.ts";
import type { RunInput, RunOutput } from "../run.ts";
import { commandFailed, commandName, runJob } from "./commands.ts";
import type { Job } from "./job.ts";
import { quote, withUnixLines } from "./quote.ts";
import { awaitRecord, claimRecord, findRecord, readRecord, removeRecord, resumeAt } from "./record.ts";
import { isServerGone, Server, type ServerContext } from "./server.ts";
import type { RemoteShell } from "./shell.ts";
import { digestOf, type Entry, listEntries, reading } from "./sources.ts";
import { Transcript } from "./transcript.ts";
import { transfer } from "./transfer.ts";

/** Commands, script and environment together, in characters. */
const mostShellText = 8 << 20;
/** Milliseconds to remove the record of a job that ended just as it was interrupted. */
const settlePatience = 1000;

/** Resources may do the very same work side by side. Each takes the first record name that is free. */
const namesInUse = new Set<string>();

interface Plan {
  readonly job: Job;
  readonly entries: readonly Entry[];
  /** A record that is `lasting` stays after a success. Any other goes once its result has been heard. */
  readonly record?: { readonly name: string; readonly lasting: boolean };
}

export async function runCommands(input: RunInput, context: ServerContext, patience?: number): Promise<RunOutput> {
  const server = new Server(input.ssh, context);
  const job = jobOf(input, context);
  const entries = listEntries(input.files ?? {}, context);
  const record = job.commands.length > 0 ? await recordFor(input, job, entries, server) : undefined;
  try {
    const token = record && hashOf("token", record.name);
    return await server.withShell({ sudo: input.sudo && input.ssh.user !== "root", token, patience }, async (shell) => {
      const { captured } = await perform(shell, { job, entries, record }, context);
      const truncated = captured.stdout.truncated || captured.stderr.truncated;
      return { stdout: captured.stdout.text(), stderr: captured.stderr.text(), truncated };
    });
  } finally {
    if (record) namesInUse.delete(record.name);
  }
}

export async function runDestroyCommands({ destroy, ...input }: RunInput, context: ServerContext): Promise<void> {
  if (!destroy?.commands.length) return;
  const { ssh, sudo, environment, timeout } = input;
  try {
    await runCommands(
      { ssh, sudo, environment, timeout, commands: destroy.commands },
      context,
      milliseconds(destroy.connectTimeout),
    );
  } catch (error) {
    if (destroy.onUnreachable === "fail" || !isServerGone(error)) throw error;
    context.emit({
      type: "notice",
      message: `the destroy commands did not run, as the server seems gone: ${error.seen}`,
    });
  }
}

/** A hash of the local files that the input names, if there are any. */
export async function digestRun(input: RunInput, context: Context): Promise<string | undefined> {
  const sourced = Object.entries(input.files ?? {}).filter(([, file]) => file.source !== undefined);
  if (sourced.length === 0 && input.scriptFile === undefined) return undefined;
  const files = await digestOf(listEntries(Object.fromEntries(sourced), context), context.signal);
  return hashOf(files, input.scriptFile && withUnixLines(readScript(input.scriptFile, context)));
}

function jobOf(input: RunInput, context: Context): Job {
  const text = input.scriptFile === undefined ? input.script : readScript(input.scriptFile, context);
  const script = text === undefined ? undefined : withUnixLines(text);
  const commands = script === undefined ? (input.commands ?? []).map(withUnixLines) : [interpreterFor(script)];
  const { environment = {} } = input;
  if (
    [...commands, script ?? "", ...Object.values(environment)].reduce((sum, { length }) => sum + length, 0) >
    mostShellText
  ) {
    const seen = "the commands, script and environment are more than 8 MB in all";
    throw new OperationError({ layer: "input", seen, next: "Upload the data as a file." });
  }
  return { commands, script, environment, deadline: performance.now() + milliseconds(input.timeout) };
}

function readScript(file: string, context: Context): string {
  const path = localPath(file, context);
  const bytes = reading(path, () => readFileSync(path));
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
  const next = "Save it as UTF-8. Upload a binary as a file, and run it with a command.";
  throw new OperationError({ layer: "local file", seen: `${path} is not UTF-8 text`, next });
}

/** Reads `#!` as Linux does: a program and at most one argument. */
function interpreterFor(script: string): string {
  const [, program, argument] = /^#![ \t]*(\S+)[ \t]*(.*)/.exec(script) ?? [];
  const words = program === undefined ? ["sh", "-e"] : [program, argument?.trim() ?? ""];
  return `${words.filter(Boolean).map(quote).join(" ")} "$1"`;
}

async function recordFor(
  input: RunInput,
  job: Job,
  entries: readonly Entry[],
  server: Server,
): Promise<Plan["record"]> {
  const work = [job.commands, job.script];
  if (input.idempotencyKey !== undefined) return { name: hashOf(input.idempotencyKey, work), lasting: true };
  if (!server.isResource) return undefined;
  const files = await digestOf(entries, server.context.signal);
  for (let twin = 0; ; twin++) {
    const name = hashOf(formatAddress(input.ssh), input.ssh.user, input.sudo, work, job.environment, files, twin);
    if (namesInUse.has(name)) continue;
    namesInUse.add(name);
    return { name, lasting: false };
  }
}

function hashOf(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}

async function perform(shell: RemoteShell, { job, entries, record }: Plan, context: Context): Promise<Transcript> {
  const { signal, emit } = context;
  const where = formatAddress(shell.connection.address);
  const standing = record && (await findRecord(shell, record.name, signal));
  if (standing === "unwritable") {
    const seen = `~/.slipway/runs cannot be written on ${where}`;
    if (record?.lasting)
      throw new OperationError({
        layer: "command",
        seen,
        next: "Nothing was run. An idempotency key needs that folder.",
      });
    emit({ type: "notice", message: `${seen}, so an interrupted run would start again from its first command` });
  }
  const recorded = standing !== undefined && standing !== "unwritable";
  const earlier =
    standing === "running" || standing === "over" ? await earlierRun(shell, job, standing, context) : undefined;

  let transcript: Transcript;
  if (earlier && !earlier.ending?.stopped) {
    emit({
      type: "notice",
      message: `an earlier run of this work has ended on ${where}: its result is used, and nothing runs again`,
    });
    transcript = earlier;
    for (const stream of ["stdout", "stderr"] as const) {
      await emit({ type: "output", stream, data: Buffer.from(earlier.captured[stream].text()) });
    }
  } else {
    const resume = earlier && (await resumption(shell, job, earlier, context));
    if (entries.length > 0) await transfer(shell, entries, context);
    if (job.commands.length === 0) return new Transcript();
    transcript = await runJob(shell, { ...job, resume }, context, recorded ? claimRecord(earlier !== undefined) : "");
  }

  const failed = transcript.ending?.status !== 0;
  if (recorded && (failed || !record?.lasting)) {
    await removeRecord(shell, signal.aborted ? AbortSignal.timeout(settlePatience) : signal).catch(() => {
      const message = `~/.slipway/runs/${record?.name}.run could not be removed on ${where}: the next run of this work will reuse this result`;
      emit({ type: "notice", message });
    });
  }
  if (failed) throw commandFailed(job, transcript, shell);
  return transcript;
}

/** The account of an earlier run that came to an end. One that just vanished is reported once, and then forgotten. */
async function earlierRun(
  shell: RemoteShell,
  job: Job,
  standing: "running" | "over",
  { signal, emit }: Context,
): Promise<Transcript> {
  const where = formatAddress(shell.connection.address);
  if (standing === "running") {
    emit({ type: "status", message: "waiting for an earlier run of this work, which is still going" });
    await awaitRecord(shell, signal).catch((error) => {
      const seen = `an earlier run of this work is still going on ${where}`;
      throw signal.aborted
        ? stoppedAt(signal, { layer: "command", seen, next: "Run it again to go on waiting for it." })
        : error;
    });
  }
  const earlier = await readRecord(shell, signal);
  if (earlier.ending) return earlier;
  await removeRecord(shell, signal);
  throw new OperationError({
    layer: "command",
    seen: `an earlier run on ${where} began ${commandName(job, earlier.step)} and left no result: the server restarted, or the run was killed`,
    output: earlier.lastLines(),
    next: "Nothing was run this time. Check the server. The next run starts again from the first command.",
  });
}

async function resumption(
  shell: RemoteShell,
  job: Job,
  earlier: Transcript,
  { signal, emit }: Context,
): Promise<Job["resume"]> {
  const from = resumeAt(job.commands, earlier.step ?? 0);
  const message = `an earlier run was stopped during ${commandName(job, earlier.step)}: starting again at ${commandName(job, from)}`;
  emit({ type: "notice", message });
  const { captured } = await readRecord(shell, signal, from);
  return { from, stdout: captured.stdout.text(), stderr: captured.stderr.text() };
}
