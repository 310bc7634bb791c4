// Servers, and what belongs to one: keys, primary IPs, placement groups and volumes.
import { createHash } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { offered } from "./catalogue.ts";
import type { VolumeFacts } from "./machine.ts";
import { joinNetwork } from "./networks.ts";
import type { Rules, World } from "./rules.ts";
import { type Item, insist, type Store, sameId } from "./store.ts";

const hostName = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?(\.[a-z\d]([a-z\d-]{0,61}[a-z\d])?)*$/i;

function keysOf(server: Item, store: Store): string[] {
  return (server.ssh_keys ?? []).map(
    (name: string) =>
      (store.all("hcloud_ssh_key").find((key) => key.name === name) ?? store.get("hcloud_ssh_key", name)).public_key,
  );
}

function assignAddresses(server: Item, { store, newAddress }: World) {
  const net = server.public_net?.[0] ?? { ipv4_enabled: true, ipv6_enabled: true };
  const [ipv4, ipv6] = ["ipv4", "ipv6"].map((type) => {
    net[type] ??= 0;
    if (net[type] === 0) return undefined;
    const ip = store.get("hcloud_primary_ip", net[type]);
    insist(ip.type === type && ip.location === server.location, "invalid_input", `primary IP ${ip.name} does not fit`);
    insist(!ip.assignee_id || sameId(ip.assignee_id, server.id), "primary_ip_assigned", `${ip.name} is assigned`);
    ip.assignee_id = Number(server.id);
    return ip.ip_address;
  });
  server.ipv4_address = ipv4 ?? (net.ipv4_enabled ? server.ipv4_address || newAddress() : "");
  const prefix = ipv6 ?? (net.ipv6_enabled ? `2001:db8:${server.id}::` : undefined);
  server.ipv6_address = prefix ? `${prefix}1` : "";
  server.ipv6_network = prefix ? `${prefix}/64` : "<nil>";
}

function checkPlacement(server: Item, store: Store, prior?: Item) {
  const id = server.placement_group_id;
  insist(
    !prior?.placement_group_id || prior.placement_group_id === id,
    "server_not_stopped",
    "a running server cannot leave its placement group",
  );
  if (!id) return;
  const group = store.get("hcloud_placement_group", id);
  const members = new Set([...group.servers, Number(server.id)]);
  insist(members.size <= 10, "placement_error", `placement group ${group.name} is full`);
  group.servers = [...members];
}

const server: Rules = {
  accept(server, world, prior) {
    const { store } = world;
    const type = offered("hcloud_server_type", server.server_type);
    server.location ??= "fsn1";
    server.firewall_ids ??= [];
    insist(hostName.test(server.name), "invalid_input", "name must be a valid host name");
    insist(type, "not_found", `server type ${server.server_type} was not found`);
    insist(offered("hcloud_location", server.location), "not_found", `location ${server.location} was not found`);
    insist(offered("hcloud_image", server.image), "not_found", `image ${server.image} was not found`);
    insist(server.delete_protection === server.rebuild_protection, "invalid_input", "both protections must be equal");
    insist([null, "linux64"].includes(server.rescue), "invalid_input", "the rescue type must be linux64");
    insist(server.firewall_ids.length <= 5, "invalid_input", "a server has at most 5 firewalls");
    insist(type.disk >= (prior?.primary_disk_size ?? 0), "invalid_server_type", "the disk cannot shrink");
    for (const id of server.firewall_ids) store.get("hcloud_firewall", id);
    if (!prior) keysOf(server, store);
    for (const network of server.network) joinNetwork(network, store, server);
    assignAddresses(server, world);
    checkPlacement(server, store, prior);
    server.primary_disk_size = prior && server.keep_disk ? prior.primary_disk_size : type.disk;
    server.status = "running";
  },
  async start(server, { store, boot, machines }, { user_data: userData }) {
    insist(Buffer.byteLength(userData ?? "") <= 32 * 1024, "invalid_input", "user_data is longer than 32 KiB");
    const machine = await boot({
      id: server.id,
      name: server.name,
      address: server.ipv4_address || undefined,
      privateIps: server.network.map(({ ip }: Item) => ip),
      image: server.image,
      userData: userData ?? undefined,
      sshKeys: keysOf(server, store),
      rescue: server.rescue !== null,
    });
    machines.set(server.id, machine);
  },
  async remove({ id }, { store, machines }) {
    await machines.get(id)?.stop();
    machines.delete(id);
    for (const type of ["hcloud_volume_attachment", "hcloud_server_network", "hcloud_load_balancer_target"]) {
      for (const link of store.all(type)) if (sameId(link.server_id, id)) store.remove(type, link.id);
    }
    for (const volume of store.all("hcloud_volume")) if (sameId(volume.server_id, id)) volume.server_id = 0;
    for (const ip of store.all("hcloud_primary_ip")) if (sameId(ip.assignee_id, id)) ip.assignee_id = 0;
    for (const group of store.all("hcloud_placement_group"))
      group.servers = group.servers.filter((member: number) => !sameId(member, id));
  },
};

const sshKey: Rules = {
  accept(key, { store }) {
    const blob = /^\S+ (AAAA\S+)/.exec(key.public_key)?.[1];
    insist(blob, "invalid_input", "public_key is not an SSH key");
    key.fingerprint = createHash("md5")
      .update(blob, "base64")
      .digest("hex")
      .replace(/..(?!$)/g, "$&:");
    const twin = store
      .all("hcloud_ssh_key")
      .find((other) => other.fingerprint === key.fingerprint && other.id !== key.id);
    insist(!twin, "uniqueness_error", "SSH key with the same fingerprint already exists");
  },
};

const volumeFacts = ({ id, format }: Item, dir: string): VolumeFacts => ({
  id,
  file: join(dir, `volume-${id}`),
  format: format ?? undefined,
});

const volume: Rules = {
  accept(volume, { dir }, prior) {
    insist(volume.size >= 10 && volume.size <= 10240, "invalid_input", "a volume has 10 to 10240 GB");
    insist(volume.size >= (prior?.size ?? 0), "invalid_input", "a volume can only grow");
    insist([null, "ext4", "xfs"].includes(volume.format), "invalid_input", "format must be ext4 or xfs");
    insist(offered("hcloud_location", volume.location), "invalid_input", "this stand-in needs a volume's location");
    volume.linux_device = `/dev/disk/by-id/scsi-0HC_Volume_${volume.id}`;
    volume.server_id = prior?.server_id ?? 0;
    if (!prior) writeFileSync(volumeFacts(volume, dir).file, "");
  },
  remove(volume, { dir }) {
    insist(!volume.server_id, "volume_attached", `volume ${volume.name} is attached`);
    rmSync(volumeFacts(volume, dir).file);
  },
};

const attachment: Rules = {
  accept(attachment, { store }) {
    const volume = store.get("hcloud_volume", attachment.volume_id);
    const server = store.get("hcloud_server", attachment.server_id);
    insist(!volume.server_id, "volume_already_attached", `volume ${volume.name} is attached`);
    insist(volume.location === server.location, "invalid_input", "volume and server are in different locations");
    volume.server_id = attachment.server_id;
    attachment.id = volume.id;
  },
  async start({ id, server_id }, { store, machines, dir }) {
    await machines.get(String(server_id))?.attach?.(volumeFacts(store.get("hcloud_volume", id), dir));
  },
  async remove({ id, server_id }, { store, machines, dir }) {
    const volume = store.get("hcloud_volume", id);
    await machines.get(String(server_id))?.detach?.(volumeFacts(volume, dir));
    volume.server_id = 0;
  },
};

export const serverRules: Record<string, Rules> = {
  hcloud_server: server,
  hcloud_ssh_key: sshKey,
  hcloud_volume: volume,
  hcloud_volume_attachment: attachment,
  hcloud_placement_group: {
    accept(group, _, prior) {
      group.servers = prior?.servers ?? [];
    },
  },
  hcloud_primary_ip: {
    accept(ip, { newAddress }) {
      ip.id = Number(ip.id);
      ip.ip_address ??= ip.type === "ipv4" ? newAddress() : `2001:db8:${ip.id}::`;
      ip.assignee_id ??= 0;
    },
  },
};
