import type { Block } from "../hcl/syntax.ts";
import type { Host } from "../hosts/host.ts";
import type { FileEntry } from "../shell/files.ts";
import { resolvePath } from "../shell/paths.ts";
import { HOLE, isKnown, plainText, type Text } from "../shell/text.ts";
import { World } from "../shell/world.ts";
import type { Disk } from "./disk.ts";
import type { ModuleInstance } from "./module-instance.ts";
import type { ResourceInstance } from "./resource-instance.ts";
import { optionalText, outcomesOf } from "./steps/step.ts";
import { resourcesWith } from "./walk.ts";

const writesFile = ({ type, labels: [kind] }: Block): boolean =>
  type === "resource" && (kind === "local_file" || kind === "local_sensitive_file");

/** Unknown where a condition that is not known decides it. */
function argumentText(resource: ResourceInstance, name: string): Text | undefined {
  const [first, ...others] = outcomesOf([resource.argument(name)], resource).map(([value]) => optionalText(value));
  return others.some((other) => other?.text !== first?.text) ? plainText(HOLE) : first;
}

function fileOf(resource: ResourceInstance): FileEntry {
  // Both resources make a file executable unless told otherwise.
  const mode = argumentText(resource, "file_permission")?.text ?? "0700";
  const readable = resource.block.labels[0] === "local_file";
  return {
    kind: "file",
    executable: isKnown(mode) ? (Number.parseInt(mode, 8) & 0o100) !== 0 : undefined,
    madeBy: { name: resource.address, modeHelp: `Set file_permission = "0755" on ${resource.name}` },
    read: () => (readable ? argumentText(resource, "content") : undefined),
  };
}

/** The files that the project's own resources write, which are not on disk before the apply. */
export function writtenFiles(root: ModuleInstance, disk: Disk, host: Host): World["effects"] {
  const world = new World(disk, () => []);
  for (const resource of resourcesWith(root, writesFile)) {
    for (const [filename] of outcomesOf([resource.argument("filename")], resource)) {
      const path = resolvePath(host, disk.root, optionalText(filename)?.text ?? HOLE);
      world.makeDirectory(resolvePath(host, path, ".."));
      world.record(path, { kind: "write", entry: fileOf(resource) });
    }
  }
  return world.effects;
}
