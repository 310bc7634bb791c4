// Work on a cluster of which only the control planes are known: one member's leaving, and the kubeconfig.
import { parse, stringify } from "yaml";
import { attempt } from "./attempt.ts";
import type { Control } from "./control.ts";
import { type HostFacts, isOurs, memberOf } from "./found.ts";
import { type Hosts, refusal, type Surroundings, type Target } from "./hosts.ts";
import { hostsFor } from "./lifecycle.ts";
import { withLock } from "./lock.ts";
import { answering, briefly, controlsAmong, inspect, inspectAll, readCluster } from "./observe.ts";
import { departureSteps } from "./plan/departures.ts";
import { checkRemoval } from "./quorum.ts";
import { performRemoval } from "./removal.ts";
import { describe } from "./steps.ts";
import type { Timeouts } from "./wanted.ts";

export interface Access {
  readonly name: string;
  readonly ca?: string;
  readonly controlPlanes: readonly Target[];
  readonly timeouts: Timeouts;
}

/** Milliseconds that a member waits for others to leave. Its own deadline ends the wait sooner. */
const turnPatience = 86_400_000;

export async function findControls(
  hosts: Hosts,
  access: Access,
): Promise<{ controls: Control[]; facts: Map<string, HostFacts> }> {
  const { controlPlanes } = access;
  const facts = await inspectAll(hosts, controlPlanes, controlPlanes.length, {
    mayBeGone: { patience: hosts.patience },
  });
  return { facts, controls: controlsAmong(hosts, controlPlanes, facts, access) };
}

export function noControlPlane(facts: ReadonlyMap<string, HostFacts>): string {
  const reasons = [...facts].map(
    ([name, { unreachable }]) => `${name}: ${unreachable ?? "it does not hold this cluster"}`,
  );
  return `no control plane could be used (${reasons.join("; ")})`;
}

/** Drains the node and takes it out of etcd and the cluster, unless the whole cluster is being torn down. */
export function leave(access: Access, at: Target, surroundings: Surroundings): Promise<void> {
  const hosts = hostsFor(access, surroundings, briefly);
  return withLock(hosts, access.controlPlanes, turnPatience, async () => {
    const { controls, facts } = await findControls(hosts, access);
    if ([...facts.values()].some(({ teardown }) => teardown)) return;
    const own = await inspect(hosts, at, { settle: true, mayBeGone: { patience: hosts.patience } });
    const host = isOurs(own, access, at.name) ? { at, facts: own } : undefined;
    const others = controls.filter(({ node }) => node.name !== at.name);
    if (controls.length === 0 && !host) return surroundings.notice(`${at.name} is gone, and ${noControlPlane(facts)}`);
    if (others.length === 0) {
      throw refusal(
        controls.length > 0
          ? `${at.name} is the last control plane that works`
          : `${at.name} cannot be drained, as ${noControlPlane(facts)}`,
        "Bring another control plane back. To destroy the whole cluster, a slipway_cluster_teardown must depend on every member.",
      );
    }
    const control = await answering(hosts, others);
    const cluster = await readCluster(control);
    const recorded = cluster.ledger.nodes[at.name];
    // With create_before_destroy, the name has already passed to the new server.
    if ((recorded?.serverId ?? at.serverId) !== at.serverId) return;
    const member = memberOf(cluster.etcd, at.name, recorded?.address);
    if (member) checkRemoval(cluster.etcd, member);
    const departure = { node: at.name, address: recorded?.address, host, replaced: own.unreachable === undefined };
    for (const step of departureSteps(departure, cluster)) {
      await attempt(
        hosts,
        describe(step),
        () => host?.at,
        () => performRemoval(control, step, access.name),
      );
    }
  });
}

export interface Kubeconfig {
  readonly kubeconfig: string;
  readonly host: string;
  readonly clusterCaCertificate: string;
  readonly clientCertificate: string;
  readonly clientKey: string;
}

export async function fetchKubeconfig(
  access: Access,
  surroundings: Surroundings,
  server?: string,
): Promise<Kubeconfig> {
  const hosts = hostsFor(access, surroundings, briefly);
  const {
    controls: [control],
    facts,
  } = await findControls(hosts, access);
  if (!control)
    throw refusal(
      noControlPlane(facts),
      "Check the addresses and the firewall, and that the cluster has been applied.",
    );
  const admin = parse(await hosts.run(control.node, "kubeconfig"));
  const [
    { cluster: stored },
    {
      user: { "client-certificate-data": certificate, "client-key-data": key },
    },
  ] = [admin.clusters[0], admin.users[0]];
  const authority = stored["certificate-authority-data"];
  const host = server ?? stored.server;
  const { name } = access;
  // Built anew, so that nothing else in the node's file, such as a command to run, reaches this machine.
  // Every API server's certificate has the name `kubernetes`, whatever address it is reached at.
  const cluster = { server: host, "certificate-authority-data": authority, "tls-server-name": server && "kubernetes" };
  const kubeconfig = stringify(
    {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name, cluster }],
      users: [{ name: `${name}-admin`, user: { "client-certificate-data": certificate, "client-key-data": key } }],
      contexts: [{ name, context: { cluster: name, user: `${name}-admin` } }],
      "current-context": name,
    },
    { version: "1.1", lineWidth: 0 },
  );
  return {
    kubeconfig,
    host,
    clusterCaCertificate: atob(authority),
    clientCertificate: atob(certificate),
    clientKey: atob(key),
  };
}
