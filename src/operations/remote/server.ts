import { type Address, formatAddress } from "../../ssh/address.ts";
import type { Connection } from "../../ssh/connection.ts";
import { fixedHostKeys, type HostKeyStore } from "../../ssh/host-keys.ts";
import { KnownHosts } from "../../ssh/known-hosts.ts";
import { localPath } from "../../ssh/local-paths.ts";
import type { Route } from "../../ssh/pool.ts";
import { fingerprint, parsePublicKey } from "../../ssh/public-key.ts";
import { type Attempt, retry } from "../../support/retry.ts";
import type { ResourceContext } from "../define.ts";
import type { HostKeyOutput, Ssh } from "./schema.ts";

export type ServerContext = ResourceContext<Partial<HostKeyOutput>>;

type Hop = Address & Pick<Ssh, "hostKey" | "serverId">;

/** The server of one operation: where its host key comes from, and how to reach it. */
export class Server {
  readonly ssh: Ssh;
  readonly context: ServerContext;
  #recorded: Partial<HostKeyOutput>;

  constructor(ssh: Ssh, context: ServerContext) {
    this.ssh = ssh;
    this.context = context;
    this.#recorded = context.prior ?? {};
  }

  /** One attempt, for `retry`. Set `overlap` if attempts overlap. The pool owns the connection: do not close it. */
  async connect({ signal, pending }: Attempt, overlap = false): Promise<Connection> {
    const { env, cwd } = this.context;
    return (await this.context.ssh()).connect(this.#route(), { signal, pending, overlap, env, cwd });
  }

  /** Connects and does `first`, which must be safe to repeat, until both succeed or the operation is stopped. */
  reach<T>(first: (connection: Connection, attempt: Attempt) => Promise<T>): Promise<T> {
    const { signal, emit } = this.context;
    return retry(async (attempt) => first(await this.connect(attempt), attempt), {
      signal,
      onFailure: (error) => emit({ type: "waiting", error }),
    });
  }

  /** The host keys of a connection that has proved to be alive, for the output. From now on only they are accepted. */
  accept({ hostKey, bastion }: Connection): HostKeyOutput {
    const seen = {
      hostKey,
      hostKeyScope: scopeOf(this.ssh),
      ...(bastion &&
        this.ssh.bastion && { bastionHostKey: bastion.hostKey, bastionHostKeyScope: scopeOf(this.ssh.bastion) }),
    };
    this.#recorded = seen;
    return seen;
  }

  #route(): Route {
    const { bastion, ...target } = this.ssh;
    const { hostKey, hostKeyScope, bastionHostKey, bastionHostKeyScope } = this.#recorded;
    const ownKey = (bastion?.privateKey ?? bastion?.privateKeyFile) !== undefined;
    return {
      ...target,
      credentials: target,
      hostKeys: this.#store(target, hostKey, hostKeyScope),
      bastion: bastion && {
        ...bastion,
        user: bastion.user ?? target.user,
        credentials: ownKey ? bastion : target,
        hostKeys: this.#store(bastion, bastionHostKey, bastionHostKeyScope),
      },
    };
  }

  #store(hop: Hop, recorded: string | undefined, scope: string | undefined): HostKeyStore {
    const pinned = hop.hostKey && parsePublicKey(hop.hostKey);
    if (pinned) return fixedHostKeys({ trusted: [pinned], origin: "that is pinned", remedy: "pin its new key" });
    if (this.context.hostKeys === "output") {
      return fixedHostKeys({
        trusted: recorded && scope === scopeOf(hop) ? [recorded] : [],
        origin: "recorded at first contact",
        remedy: "set server_id to the new server's id, or pin its key as host_key",
      });
    }
    return new KnownHosts(localPath("~/.ssh/known_hosts", this.context), (address, key) => {
      const message = `first contact with ${formatAddress(address)}: recorded its host key, ${fingerprint(key)}`;
      this.context.emit({ type: "notice", message });
    });
  }
}

function scopeOf(hop: Hop): string {
  return hop.serverId === undefined ? formatAddress(hop) : `id ${hop.serverId}`;
}
