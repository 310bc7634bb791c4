// The `reboot` operation. Its proof is the kernel's boot id, which is new at each start.
import { setTimeout as sleep } from "node:timers/promises";
import { formatAddress } from "../../ssh/address.ts";
import { OperationError, stoppedAt } from "../../support/errors.ts";
import { type Attempt, retry } from "../../support/retry.ts";
import { type Context, milliseconds } from "../define.ts";
import type { RebootInput, RebootOutput } from "../reboot.ts";
import { jobScript } from "./job.ts";
import { withUnixLines } from "./quote.ts";
import { Server, type ServerContext } from "./server.ts";
import { RemoteShell } from "./shell.ts";
import { Transcript } from "./transcript.ts";

/** Milliseconds between logins to a server that has not gone down yet. */
const stillUpPause = 1000;
/** Milliseconds for one look at the server. It may go down in the middle of one, without a word. */
const lookPatience = 15_000;

export async function rebootServer(input: RebootInput, context: ServerContext): Promise<RebootOutput> {
  const { signal } = context;
  const deadline = performance.now() + milliseconds(input.timeout);
  const server = new Server(input.ssh, context);

  return server.withShell({ sudo: input.sudo && input.ssh.user !== "root" }, async (shell) => {
    const previousBootId = await readBootId(shell, signal);
    const stillUp = new OperationError({
      layer: "reboot",
      seen: `${formatAddress(input.ssh)} never went down: its boot id is unchanged`,
      next: "Check that the command reboots this server, and that nothing holds up the shutdown. A container cannot reboot.",
      transient: true,
      retryAfter: stillUpPause,
    });
    /** Whether the last look that came to an end found the old system. One that the deadline cuts short says nothing. */
    let wasUp = false;

    async function look(attempt: Attempt): Promise<string> {
      let bootId: string | undefined;
      try {
        bootId = await lookAtBootId(server, attempt);
      } finally {
        if (!signal.aborted) wasUp = bootId === previousBootId;
      }
      if (bootId === previousBootId) throw stillUp;
      return bootId;
    }

    const bootId = await rebootUntil(shell, { command: input.command, deadline }, context, look).catch((error) => {
      throw wasUp && signal.aborted ? stoppedAt(signal, stillUp) : error;
    });
    return { bootId, previousBootId };
  });
}

async function lookAtBootId(server: Server, attempt: Attempt): Promise<string> {
  const connection = await server.connect(attempt);
  // Unless it is to the new system, the connection may die unnoticed, and must not be used again.
  attempt.signal.addEventListener("abort", () => connection.retire());
  const shell = await RemoteShell.open(connection, { sudo: false }, attempt);
  try {
    return await readBootId(shell, attempt.signal);
  } catch (error) {
    // A system on its way up or down may let us in and then start no shell.
    throw error instanceof OperationError ? error.with({ transient: true }) : error;
  } finally {
    shell.close();
  }
}

/** Sends the command, then repeats `look` until it succeeds. `deadline` is on the clock of `performance.now`. */
export async function rebootUntil<T>(
  shell: RemoteShell,
  {
    command,
    deadline,
    patience = lookPatience,
  }: { readonly command: string; readonly deadline: number; readonly patience?: number },
  { signal, emit }: Context,
  look: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  emit({ type: "status", message: "rebooting" });
  shell.connection.retire();
  // A user's PATH often lacks the folders that hold `reboot`.
  const commands = [`PATH=$PATH:/usr/sbin:/sbin\n${withUnixLines(command)}`];
  shell.send(jobScript({ commands, environment: {}, deadline }, shell.token));

  // The command may never answer, so it is heard out beside the looking.
  const over = new AbortController();
  const either = AbortSignal.any([signal, over.signal]);
  try {
    const heard = hearOut(shell, either);
    const back = Promise.race([heard, sleep(stillUpPause)]).then(() =>
      retry(look, {
        signal: either,
        attemptTimeout: patience,
        onFailure: (error) => emit({ type: "waiting", error }),
      }),
    );
    const found = await Promise.race([back, heard.then(() => back)]);
    shell.connection.close();
    return found;
  } catch (error) {
    // A command that has yet to reboot must not do so after we have given up.
    shell.interrupt();
    if (!(error instanceof OperationError) || error.layer === "reboot") throw error;
    throw error.with({
      seen: `after the reboot command, ${error.seen}`,
      next: `Look at the server's console. ${error.next}`,
    });
  } finally {
    over.abort();
  }
}

async function readBootId(shell: RemoteShell, signal: AbortSignal): Promise<string> {
  const [bootId] = (await shell.ask(['read -r boot </proc/sys/kernel/random/boot_id; say "$boot"'], signal)).said;
  if (bootId) return bootId;
  throw new OperationError({
    layer: "reboot",
    seen: `${formatAddress(shell.connection.address)} has no /proc/sys/kernel/random/boot_id, so a reboot cannot be proved`,
    next: "This operation needs Linux, with /proc mounted.",
  });
}

/** Rejects only if the reboot is refused. Losing the connection, or dying of a signal, is what a reboot does. */
async function hearOut(shell: RemoteShell, signal: AbortSignal): Promise<void> {
  const transcript = new Transcript();
  await transcript.follow(shell, signal).catch(() => {});
  const status = transcript.ending?.status ?? 0;
  if (status === 0 || status > 128) return;
  throw new OperationError({
    layer: "reboot",
    seen: `${formatAddress(shell.connection.address)} refused to reboot: the command failed with status ${status}`,
    output: transcript.lastLines(),
    next: "The server is still up. A user other than root needs sudo.",
  });
}
