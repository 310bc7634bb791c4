// The record that a run leaves on the server, in ~/.slipway/runs, so that a later one can tell what became of it.
// NAME.run is the claim: the supervising shell's pid and start time. NAME.out and NAME.err are the job's two streams,
// our messages among them, and so are the only account of how far it came.
import type { RemoteShell } from "./shell.ts";
import { Transcript } from "./transcript.ts";

// A pid alone may have been given to another process since.
const birth = `birth() {
  born=
  read -r boot </proc/sys/kernel/random/boot_id && read -r fields <"/proc/$1/stat" || return 0
  set -- \${fields##*) }
  [ "$1" = Z ] || born=$boot-\${20}
} 2>/dev/null`;
const remove = 'rm -f "$record.out" "$record.err" "$record.run" || fail record';

export type Standing = "none" | "running" | "over" | "unwritable";

/** Whether there is an earlier run by this name. Later requests find its path in `$record`. */
export async function findRecord(shell: RemoteShell, name: string, signal: AbortSignal): Promise<Standing> {
  const script = `${birth}
    runs=$HOME/.slipway/runs record=$HOME/.slipway/runs/${name}
    has_ended() { tail -c 65536 "$1" 2>/dev/null | tr -d '\\000' | grep -q '${shell.token} exit'; }
    is_running() {
      read -r owner owner_born <"$record.run" && kill -0 "$owner" 2>/dev/null &&
        birth "$owner" && [ "$born" = "$owner_born" ] &&
        ! { has_ended "$record.out" && has_ended "$record.err"; }
    }
    if [ -e "$record.run" ]; then
      if is_running; then say running; else say over; fi
    elif { [ -d "$runs" ] || (umask 077; mkdir -p "$runs"); } 2>/dev/null && [ -w "$runs" ]; then
      say none
    else
      record=; say unwritable
    fi`;
  return (await shell.ask([script], signal)).said[0] as Standing;
}

/** Goes before a job in its request. Of two runs that race for a name, one fails here. */
export function claimRecord(replacing: boolean): string {
  return `${replacing ? remove : ""}
    birth $$
    (umask 077; set -C; echo "$$ $born" >"$record.run") || { [ -s "$record.run" ] || rm -f "$record.run"; fail record; }
  `;
}

export async function awaitRecord(shell: RemoteShell, signal: AbortSignal): Promise<void> {
  // `say` ends this shell once nobody listens. The last pause lets `tee` finish writing.
  await shell.ask(["while is_running 2>/dev/null; do say waiting; sleep 1; done; sleep 1"], signal);
}

export async function readRecord(shell: RemoteShell, signal: AbortSignal, upTo?: number): Promise<Transcript> {
  const transcript = new Transcript({ upTo });
  shell.send(['cat "$record.out" 2>/dev/null; say replayed; cat "$record.err" >&2 2>/dev/null; say replayed >&2']);
  await transcript.follow(shell, signal, "replayed");
  return transcript;
}

/** This is the last that the shell does. */
export async function removeRecord(shell: RemoteShell, signal: AbortSignal): Promise<void> {
  const removed = shell.ask([remove], signal);
  shell.exitAfterwards();
  await removed;
}

/** Words and signs by which a command may change the shell that the later ones share. It errs towards finding one. */
const changesShell =
  /(^|[\s;&|(){}`!'"\\])(cd|pushd|popd|export|unset|set|shopt|shift|umask|ulimit|trap|alias|eval|exec|read|readarray|mapfile|getopts|readonly|declare|typeset|let|for|function|source|\.)($|[\s;'"])|(^|[\s;&|({])\w+(\[.*\])?\+?=|\$\{\w+:?=|\(\s*\)|\(\(|(?<![&>])&(?![&>])/;

/** Where to take up a job that was stopped in command `reached`: there, or earlier if its shell must be rebuilt. */
export function resumeAt(commands: readonly string[], reached: number): number {
  const first = commands.slice(0, reached).findIndex((command) => changesShell.test(command));
  return first < 0 ? reached : first;
}
