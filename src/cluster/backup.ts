// A backup is a folder: etcd's snapshot, the keys that all control planes share, and a note of what they came from.
import { createHash } from "node:crypto";
import { mkdir, open, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { OperationError } from "../support/errors.ts";
import { findControls, noControlPlane } from "./access.ts";
import { attempt } from "./attempt.ts";
import { initConfig } from "./configs.ts";
import type { Control } from "./control.ts";
import { isMember } from "./found.ts";
import { inParallel, refusal, type Surroundings, type Target, targetsOf } from "./hosts.ts";
import { controlPlanesOf, converge, hostsFor, locked } from "./lifecycle.ts";
import { install, markerOf, nodeOf } from "./nodes.ts";
import { answering, briefly, inspectAll } from "./observe.ts";
import { checkOwnership } from "./plan/refusals.ts";
import { wipe } from "./removal.ts";
import { checkSettings, settingsOf } from "./settings.ts";
import { describe } from "./steps.ts";
import { addressOf, type Pairs, type Wanted, withPort } from "./wanted.ts";

interface Note {
  readonly cluster: string;
  readonly version: string;
  readonly ca?: string;
  readonly settings: Pairs;
  readonly taken: string;
}

const files = { snapshot: "etcd.db", keys: "keys.tar", note: "backup.json" };
const hashLength = 32;

function localFailure(seen: string, next: string): (cause: NodeJS.ErrnoException) => never {
  return (cause) => {
    throw new OperationError({ layer: "local file", seen: `${seen} (${cause.code ?? cause.message})`, next, cause });
  };
}

/** Gives the snapshot's size. The note is written last, so a folder without one is no backup. */
export async function backUp(wanted: Wanted, folder: string, surroundings: Surroundings): Promise<number> {
  const unwritable = localFailure(
    `${folder} cannot be made and written`,
    "Name a folder that does not exist yet: a backup never overwrites another.",
  );
  await mkdir(dirname(folder), { recursive: true }).catch(unwritable);
  await mkdir(folder, { mode: 0o700 }).catch(unwritable);
  try {
    const hosts = hostsFor(wanted, surroundings, briefly);
    const { controls, facts } = await findControls(hosts, { ...wanted, controlPlanes: controlPlanesOf(wanted) });
    if (controls.length === 0) throw refusal(noControlPlane(facts), "Check the addresses and the firewall.");
    const control = await answering(hosts, controls);
    const host = facts.get(control.node.name);
    surroundings.status(`taking a snapshot on ${control.node.name}`);
    const bytes = await saveSnapshot(control, join(folder, files.snapshot));
    const keys = Buffer.from(await hosts.run(control.node, "keys"), "base64");
    const { version = "", settings = {} } = host?.marker ?? {};
    const note: Note = { cluster: wanted.name, version, ca: host?.ca, settings, taken: new Date().toISOString() };
    await writeFile(join(folder, files.keys), keys, { mode: 0o600 }).catch(unwritable);
    await writeFile(join(folder, files.note), `${JSON.stringify(note, null, 2)}\n`, { mode: 0o600 }).catch(unwritable);
    return bytes;
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  }
}

/** etcd ends a snapshot with the SHA-256 of all before it. */
async function saveSnapshot(control: Control, path: string): Promise<number> {
  const file = await open(path, "wx", 0o600);
  const hash = createHash("sha256");
  let [partial, held, size] = ["", Buffer.alloc(0), 0];
  let failure: NodeJS.ErrnoException | undefined;
  async function take(data: Uint8Array): Promise<void> {
    const lines = (partial + Buffer.from(data).toString("latin1")).split("\n");
    partial = lines.pop() ?? "";
    const bytes = Buffer.concat(lines.map((line) => Buffer.from(/"blob": ?"([^"]*)"/.exec(line)?.[1] ?? "", "base64")));
    const pending = Buffer.concat([held, bytes]);
    hash.update(pending.subarray(0, -hashLength));
    held = pending.subarray(-hashLength);
    size += bytes.length;
    await file.appendFile(bytes).catch((error) => {
      failure ??= error;
    });
  }
  try {
    await control.snapshot(take);
    await file.sync();
  } finally {
    await file.close();
  }
  if (failure) localFailure(`${path} could not be written`, "Check for a full disk.")(failure);
  if (!hash.digest().equals(held))
    throw refusal("etcd's snapshot did not arrive whole", "Nothing was saved. Run it again.");
  return size;
}

/** Builds the first control plane anew on the snapshot. The others then join it as if they were new. */
export async function restore(wanted: Wanted, folder: string, surroundings: Surroundings): Promise<string[]> {
  const unreadable = localFailure(
    `${folder} is not a whole backup`,
    "Name a folder that slipway cluster backup wrote.",
  );
  const note: Note = await readFile(join(folder, files.note), "utf8").then(JSON.parse).catch(unreadable);
  const keys = await readFile(join(folder, files.keys), "base64").catch(unreadable);
  if (note.cluster !== wanted.name || note.version !== wanted.version) {
    throw refusal(
      `the backup is of ${note.cluster} at ${note.version}, not of ${wanted.name} at ${wanted.version}`,
      "Nothing was changed. Give the cluster file the backup's name and version.",
    );
  }
  checkSettings(note.settings, settingsOf(wanted));
  const hosts = hostsFor(wanted, surroundings);
  return locked(hosts, wanted, async () => {
    const facts = await inspectAll(hosts, targetsOf(wanted.nodes), wanted.parallel, { settle: true });
    checkOwnership(wanted, facts, note.ca);
    for (const [name, { unreachable }] of facts) {
      if (unreachable)
        throw refusal(
          `${name} could not be reached (${unreachable})`,
          "Nothing was changed. Take a node that is gone for good out of the file.",
        );
    }
    const [{ name } = { name: "" }, ...others] = controlPlanesOf(wanted);
    const first = nodeOf(wanted, name);
    // Workers of a later version than the backup's would be newer than the API server.
    const newer = targetsOf(wanted.nodes).filter(
      (at) =>
        wanted.nodes[at.name]?.role === "worker" &&
        isMember(facts.get(at.name)) &&
        facts.get(at.name)?.marker?.version !== wanted.version,
    );
    const config = initConfig(wanted, first, { restoring: true });
    const steps: string[] = [];
    const step = (at: Target, what: string, work: () => Promise<unknown>): Promise<void> => {
      steps.push(`${at.name}: ${what}`);
      return attempt(hosts, `${at.name}: ${what}`, () => at, work);
    };
    const isBlank = !facts.get(name)?.marker;
    if (isBlank) await step(first, "install the runtime and Kubernetes", () => install(hosts, wanted, first));
    await step(first, "upload and unpack the snapshot", async () => {
      await surroundings.transport.upload(first, join(folder, files.snapshot), "/var/lib/slipway/snapshot.db");
      await hosts.run(first, "unpackSnapshot", { config, name, peer: `https://${withPort(addressOf(first), 2380)}` });
    });
    await step(first, "kubeadm reset, keeping etcd's data aside", () => wipe(hosts, first, wanted.name, "restoring"));
    const used = [...others.filter((at) => facts.get(at.name)?.marker), ...newer];
    await inParallel(used, wanted.parallel, (at) => step(at, "kubeadm reset", () => wipe(hosts, at, wanted.name)));
    await step(first, "kubeadm init on the restored data", async () => {
      if (!isBlank && facts.get(name)?.marker?.version !== wanted.version) await install(hosts, wanted, first);
      const marker = (phase: "restoring" | "member"): string => JSON.stringify(markerOf(wanted, first, phase));
      await hosts.run(first, "initRestored", { config, keys, before: marker("restoring"), after: marker("member") });
    });
    const outcome = await converge(hosts, { ...wanted, charts: undefined, secrets: undefined }, note.ca);
    return [...steps, ...outcome.steps.map(describe)];
  });
}
