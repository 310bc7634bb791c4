// A run on the server: look for an earlier one, upload, run the job, settle the record.
import { formatAddress } from "../../ssh/address.ts";
import { OperationError, stoppedAt } from "../../support/errors.ts";
import type { Context } from "../define.ts";
import { type Changes, findChanges } from "./changes.ts";
import { commandFailed, commandName, runJob } from "./commands.ts";
import type { Job } from "./job.ts";
import { awaitRecord, claimRecord, findRecord, readRecord, removeRecord, resumeAt } from "./record.ts";
import type { RemoteShell } from "./shell.ts";
import type { Entry } from "./sources.ts";
import { Transcript } from "./transcript.ts";
import { beginTransfer, transfer } from "./transfer.ts";

export interface Plan {
  readonly job: Job;
  readonly entries: readonly Entry[];
  /** A record that is `lasting` stays after a success. Any other goes once its result has been heard. */
  readonly record?: { readonly name: string; readonly lasting: boolean };
}

/** Milliseconds to remove the record of a job that ended just as it was interrupted. */
const settlePatience = 1000;

export async function perform(
  shell: RemoteShell,
  { job, entries, record }: Plan,
  context: Context,
): Promise<Transcript> {
  const { signal, emit } = context;
  if (job.commands.length === 0) {
    await transfer(shell, entries, context);
    return new Transcript();
  }
  // Both questions share a round trip. The answer about the files holds only if there was no earlier run.
  const look = (): Promise<Changes> | undefined =>
    entries.length > 0 ? findChanges(shell, entries, signal) : undefined;
  const [asked, found] = [record && findRecord(shell, record.name, signal), look()];
  await Promise.allSettled([asked, found]);
  const standing = await asked;
  if (standing === "unwritable") goWithoutRecord(shell, record?.lasting === true, context);
  const recorded = standing !== undefined && standing !== "unwritable";
  const earlier =
    standing === "running" || standing === "over" ? await earlierRun(shell, job, standing, context) : undefined;

  let transcript: Transcript;
  if (earlier && !earlier.ending?.stopped) {
    transcript = await adopt(shell, earlier, context);
  } else {
    const resume = earlier && (await resumption(shell, job, earlier, context));
    const changes = earlier ? look() : found;
    const upload = changes && (await beginTransfer(shell, changes, context));
    const claim = recorded ? claimRecord(earlier !== undefined) : undefined;
    transcript = await runJob(shell, { ...job, resume }, context, { upload, claim });
  }

  const failed = transcript.ending?.status !== 0;
  if (recorded && (failed || !record?.lasting)) {
    await removeRecord(shell, signal.aborted ? AbortSignal.timeout(settlePatience) : signal).catch(() => {
      const what = `~/.slipway/runs/${record?.name}.run on ${formatAddress(shell.connection.address)}`;
      emit({
        type: "notice",
        message: `${what} could not be removed: the next run of this work will reuse this result`,
      });
    });
  }
  if (failed) throw commandFailed(job, transcript, shell);
  return transcript;
}

function goWithoutRecord(shell: RemoteShell, needed: boolean, { emit }: Context): void {
  const seen = `~/.slipway/runs cannot be written on ${formatAddress(shell.connection.address)}`;
  if (needed)
    throw new OperationError({
      layer: "command",
      seen,
      next: "Nothing was run. An idempotency key needs that folder.",
    });
  emit({ type: "notice", message: `${seen}, so an interrupted run would start again from its first command` });
}

async function adopt(shell: RemoteShell, earlier: Transcript, { emit }: Context): Promise<Transcript> {
  const where = formatAddress(shell.connection.address);
  emit({
    type: "notice",
    message: `an earlier run of this work has ended on ${where}: its result is used, and nothing runs again`,
  });
  for (const stream of ["stdout", "stderr"] as const) {
    const data = Buffer.from(earlier.captured[stream].text());
    if (data.length > 0) await emit({ type: "output", stream, data });
  }
  return earlier;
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
