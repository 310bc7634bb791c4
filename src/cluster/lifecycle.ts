// Look, plan, change: applying a description, and erasing a cluster.
import { parseDuration } from "../support/duration.ts";
import { attempt } from "./attempt.ts";
import { Executor } from "./execute.ts";
import { type Found, isOurs } from "./found.ts";
import { Hosts, inParallel, refusal, type Surroundings, some, type Target, targetsOf } from "./hosts.ts";
import { withLock } from "./lock.ts";
import { briefly, inspect, inspectAll, observe } from "./observe.ts";
import { plan } from "./plan/plan.ts";
import { checkOwnership } from "./plan/refusals.ts";
import { wipe } from "./removal.ts";
import { type Plan, type Step, stepsOf } from "./steps.ts";
import { namesWith, type Wanted } from "./wanted.ts";

/** Milliseconds to wait for the lock, if `timeouts.connect` is no shorter: more than a dead run's lease can last. */
const lockPatience = 75_000;

export function hostsFor(
  { timeouts }: Pick<Wanted, "timeouts">,
  surroundings: Surroundings,
  most = Number.POSITIVE_INFINITY,
): Hosts {
  return new Hosts(surroundings, Math.min(most, parseDuration(timeouts.connect) ?? 0));
}

export function controlPlanesOf({ nodes }: Wanted): Target[] {
  return targetsOf(nodes, namesWith("control-plane", nodes));
}

export function locked<T>(hosts: Hosts, wanted: Wanted, work: () => Promise<T>): Promise<T> {
  return withLock(hosts, controlPlanesOf(wanted), Math.min(lockPatience, hosts.patience), work);
}

export async function preview(wanted: Wanted, surroundings: Surroundings, knownCa?: string): Promise<Plan> {
  return plan(wanted, await observe(hostsFor(wanted, surroundings), wanted, knownCa, false));
}

export interface Outcome {
  readonly steps: readonly Step[];
  /** The hash of the cluster's CA. Pass it to later runs, and they will never make a new cluster. */
  readonly ca: string | undefined;
}

export function apply(wanted: Wanted, surroundings: Surroundings, knownCa?: string): Promise<Outcome> {
  const hosts = hostsFor(wanted, surroundings);
  return locked(hosts, wanted, () => converge(hosts, wanted, knownCa));
}

/** For one who holds the lock. */
export async function converge(hosts: Hosts, wanted: Wanted, knownCa?: string): Promise<Outcome> {
  const steps: Step[] = [];
  async function pass(): Promise<{ found: Found; planned: Plan }> {
    hosts.surroundings.status("looking at the nodes");
    const found = await observe(hosts, wanted, knownCa, true);
    const planned = plan(wanted, found);
    for (const warning of planned.warnings) hosts.surroundings.notice(warning);
    await new Executor(hosts, wanted, found, planned).run();
    steps.push(...stepsOf(planned.stages));
    return { found, planned };
  }
  let last = await pass();
  if (last.planned.partial) last = await pass();
  const { found, planned } = last;
  if (planned.partial)
    throw refusal(
      "no API answers, even after the repair",
      "Check the flags of the control plane, and the nodes' clocks.",
    );
  const [leader] = targetsOf(wanted.nodes, [planned.leader]);
  const facts = found.cluster || !leader ? found.hosts.get(planned.leader) : await inspect(hosts, leader);
  return { steps, ca: facts?.ca };
}

/**
 * Erases the cluster from its nodes, and gives their names. At a destroy the servers may be gone, so a host that is away
 * or no longer ours is passed over. Otherwise either is a refusal, before anything is erased.
 */
export function reset(
  wanted: Wanted,
  surroundings: Surroundings,
  destroy?: { readonly ca?: string },
): Promise<string[]> {
  const hosts = hostsFor(wanted, surroundings, destroy && briefly);
  return locked(hosts, wanted, async () => {
    const targets = targetsOf(wanted.nodes);
    const mayBeGone = destroy && { patience: hosts.patience };
    const facts = await inspectAll(hosts, targets, wanted.parallel, { settle: true, mayBeGone });
    const away = targets.filter(({ name }) => facts.get(name)?.unreachable).map(({ name }) => name);
    if (away.length > 0) {
      const seen = `${some(away)} could not be reached (${facts.get(away[0] ?? "")?.unreachable})`;
      if (!destroy) throw refusal(seen, "Nothing was erased. Take a node that is gone for good out of the file.");
      surroundings.notice(`${seen}, and so was not reset`);
    }
    if (!destroy) checkOwnership(wanted, facts);
    const ours = targets.filter(({ name }) => isOurs(facts.get(name), { name: wanted.name, ca: destroy?.ca }, name));
    await inParallel(ours, wanted.parallel, (at) =>
      attempt(
        hosts,
        `${at.name}: kubeadm reset`,
        () => at,
        () => wipe(hosts, at, wanted.name),
      ),
    );
    return ours.map(({ name }) => name);
  });
}
