import { knownText, type Value } from "../../hcl/value.ts";
import type { Host } from "../../hosts/host.ts";
import { UNKNOWN } from "../../shell/files.ts";
import { onceInstalled } from "../../shell/lookup.ts";
import type { Dialect, Program } from "../../shell/machine.ts";
import type { View } from "../disk.ts";
import type { ResourceInstance } from "../resource-instance.ts";

/** A machine that a step acts on. Of its contents only the shell can be told, so it is taken to have every program. */
export interface Server {
  /** Equal for steps that reach the same one. */
  readonly identity: string;
  readonly host: Host;
  readonly files: View;
  /** Its image says which shell `/bin/sh` is. Otherwise that is a guess. */
  readonly shellKnown: boolean;
  /** The resource that makes it, if the project has one. */
  readonly resource: ResourceInstance | undefined;
}

const BASH: Dialect = { family: "bash", version: [5, 0] };

const SHELLS: readonly (readonly [RegExp, Dialect])[] = [
  [/debian|ubuntu|\bapt(-get)? /i, { family: "dash" }],
  [/alpine|\bapk add/i, { family: "ash" }],
  [
    /centos|rocky|alma|fedora|rhel|suse|microos|flatcar|coreos|amzn|ec2-user|\b(yum|dnf|zypper|transactional-update)\b/i,
    BASH,
  ],
];

const shellOf = (evidence = ""): Dialect | undefined => SHELLS.find(([pattern]) => pattern.test(evidence))?.[1];

function imageOf(resource: ResourceInstance | undefined): string | undefined {
  const image = resource?.argument("image")?.value;
  // Only rescue's own shell is in use while it runs, and that is not the image's.
  return image && !resource?.argument("rescue") ? knownText(image) : undefined;
}

export function serverOf(
  identity: string,
  resource: ResourceInstance | undefined,
  user: Value | undefined,
  hints: string,
): Server {
  const name = user ? knownText(user) : "root";
  const byImage = shellOf(imageOf(resource));
  const sh = byImage ?? shellOf(`${name} ${hints}`) ?? shellOf(resource?.block.span.source.text) ?? { family: "dash" };
  const program = (command: string): Program =>
    command === "sh" || command === "bash"
      ? { name: command, dialect: command === "sh" ? sh : BASH }
      : onceInstalled(command);
  const systemProgram = (path: string): string | undefined => /^(?:\/usr)?\/s?bin\/([^/]+)$/.exec(path)?.[1];
  const home = name === "root" ? "/root" : `/home/${name ?? "user"}`;
  const host: Host = {
    name: "server",
    description: "the server",
    os: "linux",
    home,
    isRoot: name === undefined ? undefined : name === "root",
    isLocal: false,
    caseSensitive: true,
    pathDirectories: ["/usr/bin"],
    onPath: program,
    atPath: (path) => (systemProgram(path) ? program(systemProgram(path) ?? "") : "unknown"),
    setsVariable: () => false,
  };
  const files: View = {
    root: home,
    at(path) {
      const found = host.atPath(path);
      return typeof found === "object" ? { kind: "program", program: found } : UNKNOWN;
    },
    list: () => undefined,
    realPath: (path) => path,
    display: (path) => path,
    otherCase: () => undefined,
    localPath: () => undefined,
  };
  return { identity, host, files, shellKnown: byImage !== undefined, resource };
}
