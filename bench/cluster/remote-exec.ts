// The peer: the scripts that slipway ran, with the same values, through the engine's `remote-exec`.
import type { ServerChannel } from "ssh2";
import { type Action, scripts } from "../../src/cluster/scripts/index.ts";
import { quote } from "../../src/operations/remote/quote.ts";
import { variablesOf } from "../../test/cluster/simulation/sshd.ts";
import type { Call, Machine, World } from "../../test/cluster/simulation/world.ts";
import type { Project } from "../../test/system/provider/project.ts";

const stages = { first: [], install: [], second: ["first", "install"], third: ["second"], join: ["first", "install"] };

/** Only what builds the cluster is replayed: no lock, no look at the hosts, no wait and no revoking of tokens. */
function stageOf({ machine: { name }, action }: Call) {
  if (!["install", "init", "invite", "join"].includes(action)) return undefined;
  if (name === "cp1") return "first";
  return action === "install" ? "install" : ({ cp2: "second", cp3: "third" }[name] ?? "join");
}

export function writeRemoteExec(project: Project, nodes: object, calls: Call[]) {
  const work: Record<string, Record<string, string[]>> = {};
  for (const call of calls) {
    const stage = stageOf(call);
    if (!stage) continue;
    const { machine, action, values } = call;
    const variables = Object.entries({ action, ...values }).map(([name, value]) => `${name}=${quote(value)}\n`);
    const file = `scripts/${machine.name}-${action}.sh`;
    project.write(`#!/bin/sh\n${variables.join("")}${scripts[action as Action]}`, file);
    work[stage] ??= {};
    work[stage][machine.name] = [...(work[stage][machine.name] ?? []), file];
  }
  const resources = Object.entries(stages).map(
    ([stage, after]) => `
    resource "terraform_data" "${stage}" {
      for_each   = ${JSON.stringify(work[stage])}
      depends_on = [${after.map((name) => `terraform_data.${name}`)}]
      connection {
        host        = local.nodes[each.key].host
        port        = local.nodes[each.key].port
        host_key    = local.nodes[each.key].host_key
        private_key = file("key")
      }
      provisioner "remote-exec" {
        scripts = each.value
      }
    }`,
  );
  project.write("", "versions.tf");
  project.write(`locals {\nnodes = ${JSON.stringify(nodes)}\n}\n${resources.join("\n")}\n`);
}

/** Takes one file as `scp -t` does: a line with its size, its bytes and a NUL. */
function receive(channel: ServerChannel, keep: (text: string) => void) {
  let received = Buffer.alloc(0);
  channel.on("data", (chunk: Buffer) => {
    const hadHeader = received.includes("\n");
    received = Buffer.concat([received, chunk]);
    const start = received.indexOf("\n") + 1;
    if (start === 0) return;
    if (!hadHeader) channel.write("\0");
    const end = start + Number(received.toString("latin1", 0, start).split(" ")[1]);
    if (received.length <= end) return;
    keep(received.toString("utf8", start, end));
    channel.write("\0");
  });
  return new Promise((resolve) => channel.once("end", resolve));
}

/** The hosts' side. `remote-exec` cannot pass a token from host to host, so the recorded one is made valid again. */
export function answerRemoteExec(world: World, calls: Call[]) {
  const [, tokenId] = /token: (\w+)\./.exec(calls.find(({ action }) => action === "join")?.values.config ?? "") ?? [];
  const uploaded = new Map<Machine, string>();

  async function statusOf(machine: Machine, command: string, channel: ServerChannel) {
    if (command.includes("scp")) await receive(channel, (text) => uploaded.set(machine, text));
    if (/scp|chmod/.test(command)) return 0;
    const { action, ...values } = variablesOf(uploaded.get(machine)?.replace(/^#!.*\n/, "") ?? "");
    const { status, stdout, stderr } = await world.answer(machine, action, values);
    if (action === "invite") world.store.secrets[`kube-system/bootstrap-token-${tokenId}`] = {};
    channel.write(stdout + stderr);
    return status;
  }

  return async (machine: Machine, command: string, channel: ServerChannel) => {
    channel.on("error", () => {});
    channel.exit(await statusOf(machine, command, channel));
    channel.end();
  };
}
