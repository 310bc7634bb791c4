// Compares what is wanted with what the server has.
import { posix } from "node:path";
import { OperationError } from "../../support/errors.ts";
import { type Found, identifyRemote, inspect, isOwnedBy, noAccess } from "./inspect.ts";
import type { RemoteShell } from "./shell.ts";
import { type Entry, type FileEntry, type FolderEntry, identify, type LinkEntry } from "./sources.ts";

export interface Attributes {
  readonly mode?: number | undefined;
  readonly owner?: string | undefined;
  /** The owner of the file that is replaced. It is kept where the user is allowed to give files away. */
  readonly formerOwner?: string | undefined;
}

export interface Write extends Attributes {
  readonly entry: FileEntry | LinkEntry;
  /** A folder above it, in which the server could unpack it from an archive. */
  readonly archiveRoot?: string | undefined;
}

export interface Changes {
  readonly folders: FolderEntry[];
  readonly writes: Write[];
  /** Files whose content is right already. */
  readonly adjustments: (Attributes & { readonly path: string })[];
}

export async function findChanges(
  shell: RemoteShell,
  entries: readonly Entry[],
  signal: AbortSignal,
): Promise<Changes> {
  const { found, tar } = await inspect(
    shell,
    entries.map(({ path }) => path),
    signal,
  );
  const pairs = entries.map((entry, at) => ({ entry, there: found[at] ?? ({ kind: "absent" } as const) }));
  for (const { entry, there } of pairs) checkReplaceable(entry, there);
  const same = await findSame(
    shell,
    pairs.flatMap(({ entry, there }) => (mayBeSame(entry, there) ? [entry] : [])),
    signal,
  );

  const archiveRoots = new Map<string, string>();
  const changes: Changes = { folders: [], writes: [], adjustments: [] };
  for (const { entry, there } of pairs) {
    const { path, owner } = entry;
    const archiveRoot = archiveRoots.get(posix.dirname(path));
    if (entry.kind === "folder") {
      // Some tars will not write through a link, so a linked folder is a root of its own.
      if (tar) archiveRoots.set(path, (there.kind !== "folder link" && archiveRoot) || path);
      if (there.kind === "absent") changes.folders.push(entry);
    } else if (entry.kind === "link") {
      if (!same.has(path)) changes.writes.push({ entry, owner });
    } else if (there.kind !== "file") {
      changes.writes.push({ entry, archiveRoot, owner, mode: entry.mode ?? entry.defaultMode });
    } else {
      const mode = entry.mode ?? there.mode;
      const newOwner = owner !== undefined && !isOwnedBy(there, owner);
      if (!same.has(path))
        changes.writes.push({ entry, archiveRoot, owner, mode, formerOwner: `${there.uid}:${there.gid}` });
      else if (newOwner || mode !== there.mode)
        changes.adjustments.push({ path, mode, owner: newOwner ? owner : undefined });
    }
  }
  return changes;
}

function checkReplaceable({ kind, path }: Entry, there: Found): void {
  const refuse = (problem: string, next: string): OperationError =>
    new OperationError({
      layer: "upload",
      seen: `${path} on the server ${problem}`,
      next: `Nothing was changed. ${next}`,
    });
  if (there.kind === "hidden") throw noAccess(path);
  if (there.kind === "special") throw refuse("is a device, a pipe or a socket", "Choose another path.");
  // A link to a folder, such as /bin or /var/run, stands for that folder unless a link is to take its place.
  const isFolder = there.kind === "folder" || (there.kind === "folder link" && kind !== "link");
  if (kind !== "folder" && isFolder)
    throw refuse("is a folder", "Name the file, or end the path with / to put it inside.");
  if (kind === "folder" && !isFolder && there.kind !== "absent")
    throw refuse("is not a folder", "Remove it, or choose another path.");
}

function mayBeSame(entry: Entry, there: Found): entry is FileEntry | LinkEntry {
  if (entry.kind === "link") return there.kind === "link" || there.kind === "folder link";
  return entry.kind === "file" && there.kind === "file" && there.readable && there.size === entry.size;
}

/** Both sides hash at the same time. */
async function findSame(
  shell: RemoteShell,
  entries: (FileEntry | LinkEntry)[],
  signal: AbortSignal,
): Promise<Set<string>> {
  const paths = (kind: string): string[] => entries.filter((entry) => entry.kind === kind).map(({ path }) => path);
  const identifyAll = async (): Promise<string[]> => {
    const identities: string[] = [];
    for (const entry of entries) identities.push(await identify(entry, signal));
    return identities;
  };
  const [remote, local] = await Promise.all([
    identifyRemote(shell, { files: paths("file"), links: paths("link") }, signal),
    identifyAll(),
  ]);
  return new Set(entries.filter(({ path }, at) => remote.get(path) === local[at]).map(({ path }) => path));
}
