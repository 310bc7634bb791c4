// A model of etcd's membership. The system tests put real etcd behind the same interface.
import { createHash } from "node:crypto";
import { Failed } from "./api.ts";
import type { Machine } from "./world.ts";

export interface Etcd {
  /** Starts a cluster of one. */
  create(machine: Machine): Promise<void>;
  /** As kubeadm does: adds a learner, starts it, and promotes it. `midway` may throw between these. */
  join(machine: Machine, midway: () => void): Promise<void>;
  stop(machine: Machine): Promise<void>;
  /** The member stays down if `midway` throws. */
  restart?(machine: Machine, midway: () => void): void;
  /** Whether the member on this machine is part of a quorum. */
  serves(machine: Machine): Promise<boolean>;
  /** Does what the `etcd` script does. */
  request(machine: Machine, values: Record<string, string>): Promise<string>;
  names(): Promise<string[]>;
}

export class ModelEtcd implements Etcd {
  #members: { ID: string; machine: Machine; running: boolean; started: boolean; learner: boolean }[] = [];
  #ids = 0;
  readonly #contents: () => string;

  constructor(contents: () => string) {
    this.#contents = contents;
  }

  get hasQuorum() {
    const voters = this.#members.filter(({ learner }) => !learner);
    return voters.filter(({ running, machine }) => running && machine.up).length > voters.length / 2;
  }

  async create(machine: Machine) {
    this.#members = [{ ID: String(++this.#ids), machine, running: true, started: true, learner: false }];
  }

  async join(machine: Machine, midway: () => void) {
    if (this.#members.some((one) => !one.running || !one.machine.up || one.machine.address === machine.address)) {
      throw new Failed("error execution phase check-etcd: etcd cluster is not healthy");
    }
    if (this.#members.some(({ learner }) => learner))
      throw new Failed("etcdserver: too many learner members in cluster");
    const member = { ID: String(++this.#ids), machine, running: false, started: false, learner: true };
    this.#members.push(member);
    midway();
    Object.assign(member, { running: true, started: true });
    midway();
    member.learner = false;
  }

  async stop(machine: Machine) {
    for (const member of this.#members) if (member.machine === machine) member.running = false;
  }

  /** With fewer than three members a restart is an outage whatever slipway does, so it is left out. */
  restart(machine: Machine, midway: () => void) {
    const member = this.#members.find((one) => one.machine === machine);
    if (!member || this.#members.length < 3) return;
    member.running = false;
    midway();
    member.running = true;
  }

  async serves(machine: Machine) {
    return this.hasQuorum && machine.up && this.#members.some((one) => one.machine === machine && one.running);
  }

  async names() {
    return this.#members.map(({ machine }) => machine.name).sort();
  }

  async request(from: Machine, { url, body }: Record<string, string>) {
    const { hostname, pathname } = new URL(url);
    const at = this.#members.find(({ machine }) =>
      hostname === "127.0.0.1" ? machine === from : machine.address === hostname,
    );
    if (!at?.running || !at.machine.up) throw new Failed("curl: (7) Failed to connect");
    if (pathname === "/health") return JSON.stringify({ health: String(this.hasQuorum) });
    if (pathname.endsWith("/snapshot")) {
      const data = Buffer.from(this.#contents());
      const blobs = [data.subarray(0, 100), data.subarray(100), createHash("sha256").update(data).digest()];
      return blobs.map((blob) => `${JSON.stringify({ result: { blob: blob.toString("base64") } })}\n`).join("");
    }
    if (pathname.endsWith("/remove")) {
      if (!this.hasQuorum) return JSON.stringify({ message: "etcdserver: unhealthy cluster" });
      this.#members = this.#members.filter(({ ID }) => ID !== JSON.parse(body).ID);
    }
    const members = this.#members.map(({ ID, machine: { name, address }, started, learner }) => ({
      ID,
      peerURLs: [`https://${address}:2380`],
      ...(started && { name, clientURLs: [`https://${address}:2379`] }),
      ...(learner && { isLearner: true }),
    }));
    return JSON.stringify({ members });
  }
}
