// Writes files on the server. Each is first made whole in a private folder beside its destination, and only when all
// are whole are they renamed into place. The shell removes those folders however it ends.
import { randomBytes } from "node:crypto";
import { open } from "node:fs/promises";
import { posix } from "node:path";
import { formatAddress } from "../../ssh/address.ts";
import { OperationError, stoppedAt } from "../../support/errors.ts";
import type { Context } from "../define.ts";
import { type Attributes, type Changes, findChanges, type Write } from "./changes.ts";
import { printfFormat, quote, quotedLots } from "./quote.ts";
import { type RemoteShell, ShellEnded } from "./shell.ts";
import { contentOf, type Entry, smallFile, unreadable } from "./sources.ts";

/** Bytes of small files in one request. */
const requestSize = 1 << 20;
/** Even escaped, this much fits one argument where `printf` is not built in. */
const pieceSize = 30_000;
const readSize = 1 << 20;

// A built-in printf does not say why a write failed, so `unwritten` has a real program fail in the same way.
// A short count from the reader means that the connection was cut.
const helpers = `
unwritten() { head -c 65536 /dev/zero | cat >>"$2"; fail write "$1"; }
put() { printf "$3" >>"$2" || unwritten "$@"; }
take() {
  say ready
  if dd iflag=fullblock,count_bytes count=0 </dev/null 2>/dev/null; then
    dd iflag=fullblock,count_bytes bs=65536 count="$3" >"$2" 2>/dev/null
  else
    head -c "$3" >"$2"
  fi || unwritten "$@"
  [ $(wc -c <"$2") -eq "$3" ] || fail write "$1"
}
`;

/** Makes the server hold these entries, and gives what it had to change. */
export async function transfer(shell: RemoteShell, entries: readonly Entry[], context: Context): Promise<Changes> {
  let changes: Changes | undefined;
  try {
    changes = await findChanges(shell, entries, context.signal);
    await new Transfer(shell, changes, context).run();
    return changes;
  } catch (error) {
    throw explained(error, shell, changes?.writes ?? [], context.signal);
  }
}

export function explained(error: unknown, shell: RemoteShell, writes: readonly Write[], signal: AbortSignal): unknown {
  const where = formatAddress(shell.connection.address);
  const intact = "No file is half written, and it is safe to run again.";
  if (error instanceof ShellEnded && error.reason.length > 0) {
    const [step = "", index] = error.reason;
    const actions: Record<string, string> = {
      inspect: "read the state of the files",
      prepare: "create files in the destination's folder",
      write: `write ${writes[Number(index)]?.entry.path}`,
      attributes: "set the mode or owner",
      rename: "move the files into place",
      remove: "remove the files",
    };
    const advice = /No space|quota/i.test(error.output ?? "")
      ? "Free some space: the old and the new file must both fit."
      : "Check the path, and whether it needs sudo.";
    const seen = `could not ${actions[step]} on ${where}`;
    return new OperationError({ layer: "upload", seen, output: error.output, next: `${advice} ${intact}` });
  }
  if (error instanceof OperationError) {
    return error.layer === "connection" ? error.with({ seen: `${error.seen} during the upload`, next: intact }) : error;
  }
  return signal.aborted
    ? stoppedAt(signal, { layer: "upload", seen: `the upload to ${where} had not finished`, next: intact })
    : error;
}

class Transfer {
  readonly #shell: RemoteShell;
  readonly #changes: Changes;
  readonly #context: Context;
  readonly #stageName = `.slipway-${randomBytes(6).toString("hex")}`;
  readonly #total: number;
  #sent = 0;
  /** Shell text not yet sent, and the bytes of content in it. */
  #script: (string | Buffer)[] = [];
  #unsent = 0;

  constructor(shell: RemoteShell, changes: Changes, context: Context) {
    this.#shell = shell;
    this.#changes = changes;
    this.#context = context;
    this.#total = changes.writes.reduce((sum, { entry }) => sum + (entry.kind === "file" ? entry.size : 0), 0);
  }

  async run(): Promise<void> {
    const { folders, writes, adjustments } = this.#changes;
    if (folders.length + writes.length + adjustments.length === 0) return;
    const byFolder = groupBy(writes, ({ entry }) => posix.dirname(entry.path));
    const stages = [...byFolder.keys()].map((folder) => `${folder}/${this.#stageName}`);
    this.#prepare([...byFolder.keys()], stages);

    const large: { index: number; path: string; source: string; size: number }[] = [];
    for (const [index, { entry }] of writes.entries()) {
      const path = quote(this.#staged(entry.path));
      if (entry.kind === "link") this.#script.push(`ln -s -- ${quote(entry.target)} ${path} || fail write ${index}\n`);
      else if (typeof entry.data === "string" && entry.size > smallFile)
        large.push({ index, path, source: entry.data, size: entry.size });
      else await this.#put(index, path, contentOf(entry));
    }
    if (large.length > 0) {
      this.#script.push(...large.map(({ index, path, size }) => `take ${index} ${path} ${size}\n`));
      await this.#flush(async () => {
        for (const { source, size } of large) await this.#stream(source, size);
      });
    }

    this.#setAttributes(writes.map((write) => ({ ...write, path: this.#staged(write.entry.path) })));
    this.#setAttributes(adjustments);
    for (const [folder, group] of byFolder) {
      this.#each(
        "mv -f",
        group.map(({ entry }) => this.#staged(entry.path)),
        `${quote(`${folder}/`)} || fail rename`,
      );
    }
    this.#each("rmdir", stages, "|| fail rename");
    this.#script.push('cleanup=; umask "$user_umask"');
    await this.#flush();
  }

  #staged(path: string): string {
    return `${posix.dirname(path)}/${this.#stageName}/${posix.basename(path)}`;
  }

  #prepare(destinations: readonly string[], stages: readonly string[]): void {
    const { folders } = this.#changes;
    const made = new Set(folders.map(({ path }) => path));
    const parents = new Set(
      [...destinations, ...[...made].map((path) => posix.dirname(path))].filter((path) => !made.has(path)),
    );
    const cleanup = quotedLots(stages).map((lot) => `rm -rf ${lot}`);
    this.#script.push(helpers, `user_umask=$(umask) cleanup=${quote(cleanup.join("\n"))}\numask 022\n`);
    this.#each("for path in", parents, '; do [ -d "$path" ] || mkdir -p "$path" || fail prepare; done');
    this.#script.push("umask 077\n");
    this.#each("mkdir -p", made, "|| fail prepare");
    this.#setAttributes(folders);
    this.#each("mkdir -m 700", stages, "|| fail prepare");
  }

  /** The owner comes first, since changing it clears the setuid bit. */
  #setAttributes(items: readonly (Attributes & { readonly path: string })[]): void {
    const apply = (name: keyof Attributes, command: (value: string) => string, after: string): void => {
      for (const [value, group] of groupBy(items, (item) => item[name]?.toString(8))) {
        if (value !== undefined)
          this.#each(
            command(value),
            group.map(({ path }) => path),
            after,
          );
      }
    };
    apply("formerOwner", (owner) => `chown ${quote(owner)}`, "2>/dev/null");
    apply("owner", (owner) => `chown -h ${quote(owner)}`, "|| fail attributes");
    apply("mode", (mode) => `chmod ${mode}`, "|| fail attributes");
  }

  #each(before: string, paths: Iterable<string>, after: string): void {
    for (const lot of quotedLots(paths)) this.#script.push(`${before} ${lot} ${after}\n`);
  }

  /** A small file travels inside the request and is written by the shell itself, which starts no process for it. */
  async #put(index: number, path: string, content: Buffer): Promise<void> {
    let at = 0;
    do {
      const piece = content.subarray(at, at + pieceSize);
      this.#script.push(`put ${index} ${path} `, printfFormat(piece), "\n");
      this.#unsent += piece.length;
      at += pieceSize;
      if (this.#unsent >= requestSize) await this.#flush();
    } while (at < content.length);
  }

  async #flush(meanwhile?: () => Promise<void>): Promise<void> {
    this.#shell.send([...this.#script, "\nsay done"]);
    this.#script = [];
    await meanwhile?.();
    await this.#shell.until("done", this.#context.signal);
    this.#advance(this.#unsent);
    this.#unsent = 0;
  }

  async #stream(source: string, size: number): Promise<void> {
    const { signal } = this.#context;
    const local = <T>(work: Promise<T>): Promise<T> => work.catch((cause) => Promise.reject(unreadable(source, cause)));
    const changed = (): OperationError =>
      new OperationError({
        layer: "local file",
        seen: `${source} changed while it was being sent`,
        next: "No file was replaced. Run it again.",
      });
    const file = await local(open(source));
    try {
      const before = await local(file.stat());
      await this.#shell.until("ready", signal);
      // One buffer is filled while the other is sent.
      const length = Math.min(size, readSize);
      let [buffer, spare] = [Buffer.allocUnsafe(length), Buffer.allocUnsafe(length)];
      let filled = Buffer.alloc(0);
      for (let left = size; left > 0 || filled.length > 0; [buffer, spare] = [spare, buffer]) {
        const reading = local(file.read(buffer, 0, Math.min(left, length)));
        const [{ bytesRead }] = await Promise.all([reading, filled.length > 0 && this.#shell.write(filled, signal)]);
        if (bytesRead === 0 && left > 0) throw changed();
        this.#advance(filled.length);
        filled = buffer.subarray(0, bytesRead);
        left -= bytesRead;
      }
      const after = await local(file.stat());
      if (after.size !== size || after.mtimeMs !== before.mtimeMs) throw changed();
    } finally {
      await file.close();
    }
  }

  #advance(bytes: number): void {
    if (bytes === 0) return;
    this.#sent += bytes;
    this.#context.emit({ type: "transfer", sent: this.#sent, total: this.#total });
  }
}

function groupBy<T, K>(items: readonly T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? [];
    group.push(item);
    groups.set(key, group);
  }
  return groups;
}
