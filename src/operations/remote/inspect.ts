// What the server has at given paths.
import { OperationError } from "../../support/errors.ts";
import { quotedLots } from "./quote.ts";
import type { RemoteShell } from "./shell.ts";

export interface RemoteFile {
  readonly kind: "file";
  readonly size: number;
  readonly mode: number;
  readonly uid: string;
  readonly gid: string;
  readonly user: string;
  readonly group: string;
  readonly readable: boolean;
}

/** `hidden` is behind a folder that the user may not enter, and so is not known to be absent. */
export type Found = RemoteFile | { readonly kind: "absent" | "hidden" | "folder" | "link" | "folder link" | "special" };

const otherKinds = { a: "absent", h: "hidden", d: "folder", l: "link", L: "folder link", s: "special" } as const;

// Tests that are built into the shell sort the paths, and one `stat` serves each lot's files.
const look = `absent=none
look() {
  kinds=
  for path do
    shift
    case $path in "$absent"/*) kinds=\${kinds}a; continue ;; esac
    if [ -L "$path" ]; then
      if [ -d "$path" ]; then kind=L; else kind=l; fi
    elif [ -f "$path" ]; then
      set -- "$@" "$path"
      if [ -r "$path" ]; then kind=f; else kind=F; fi
    elif [ -d "$path" ]; then kind=d
    elif [ -e "$path" ]; then kind=s
    else
      above=$path
      while [ ! -e "$above/" ] && [ "\${above%/*}" != "$above" ]; do above=\${above%/*}; done
      if [ -x "$above/" ]; then kind=a absent=$path; else kind=h; fi
    fi
    kinds=$kinds$kind
  done
  say $kinds
  [ $# = 0 ] || stat -c %s:%a:%u:%g:%U:%G "$@" || fail inspect
}
`;

/** `tar` is whether the server has that program. */
export async function inspect(
  shell: RemoteShell,
  paths: readonly string[],
  signal: AbortSignal,
): Promise<{ found: Found[]; tar: boolean }> {
  const script = [look, "command -v tar >/dev/null; say $?\n", ...quotedLots(paths).map((lot) => `look ${lot}\n`)];
  const { said, printed } = await shell.ask(script, signal);
  const lines = printed.split("\n").values();
  const found = [...said.slice(1).join("")].map((letter): Found => {
    if (letter in otherKinds) return { kind: otherKinds[letter as keyof typeof otherKinds] };
    const [size, mode = "", uid = "", gid = "", user = "", group = ""] = (lines.next().value ?? "").split(":");
    return {
      kind: "file",
      size: Number(size),
      mode: Number.parseInt(mode, 8),
      uid,
      gid,
      user,
      group,
      readable: letter === "f",
    };
  });
  return { found, tar: said[0] === "0" };
}

/** The SHA-256 of each file, and the target of each link, by path. */
export async function identifyRemote(
  shell: RemoteShell,
  { files, links }: { readonly files: readonly string[]; readonly links: readonly string[] },
  signal: AbortSignal,
): Promise<Map<string, string>> {
  if (files.length + links.length === 0) return new Map();
  // busybox prints a name's line breaks as they are, so such a file is hashed without its name.
  const [odd, plain] = [files.filter((path) => path.includes("\n")), files.filter((path) => !path.includes("\n"))];
  const script = [
    ...quotedLots(plain).map((lot) => `sha256sum ${lot} || fail inspect\n`),
    ...quotedLots(odd).map((lot) => `for path in ${lot}; do sha256sum <"$path" || fail inspect; done\n`),
    "printf '\\000'\n",
    ...quotedLots(links).map(
      (lot) => `for path in ${lot}; do readlink "$path" || fail inspect; printf '\\000'; done\n`,
    ),
  ];
  const [sums = "", ...targets] = (await shell.ask(script, signal)).printed.split("\0");
  const hashes = sums.split("\n").map((line) => line.replace(/^\\/, "").slice(0, 64));
  return new Map([
    ...[...plain, ...odd].map((path, at) => [path, hashes[at] ?? ""] as const),
    ...links.map((path, at) => [path, targets[at]?.slice(0, -1) ?? ""] as const),
  ]);
}

export function isOwnedBy(file: RemoteFile, owner: string): boolean {
  const [user, group = file.gid] = owner.split(":");
  return (user === file.user || user === file.uid) && (group === file.group || group === file.gid);
}

export function noAccess(path: string): OperationError {
  const seen = `the user has no access to ${path} on the server`;
  return new OperationError({ layer: "upload", seen, next: "Use sudo, or another user." });
}
