// Private networks, firewalls and load balancers. They are only recorded: no packet is filtered or forwarded.
import ipaddr from "ipaddr.js";
import { offered } from "./catalogue.ts";
import type { Rules } from "./rules.ts";
import { type Item, insist, type Store, sameId } from "./store.ts";

const within = (address: string, range: string) => ipaddr.parse(address.split("/")[0]).match(ipaddr.parseCIDR(range));
const overlap = (a: string, b: string) => within(a, b) || within(b, a);

function hostAt(range: string, offset: number) {
  const bytes = Buffer.from(ipaddr.IPv4.networkAddressFromCIDR(range).toByteArray());
  bytes.writeUInt32BE(bytes.readUInt32BE() + offset);
  return bytes.join(".");
}

function checkRange(range: string) {
  insist(ipaddr.isValidCIDR(range), "invalid_input", `${range} is not a CIDR range`);
  const [address] = ipaddr.parseCIDR(range);
  const start = (address.kind() === "ipv4" ? ipaddr.IPv4 : ipaddr.IPv6).networkAddressFromCIDR(range);
  insist(String(start) === String(address), "invalid_input", `${range} has host bits`);
}

/** Everything that holds an address in a network, with the id of its server or balancer. */
function members(store: Store, networkId: unknown): Item[] {
  return [
    ...store.all("hcloud_server").flatMap(({ id, network }) => network.map((link: Item) => ({ ...link, owner: id }))),
    ...store.all("hcloud_server_network").map((link) => ({ ...link, owner: link.server_id })),
    ...store.all("hcloud_load_balancer_network").map((link) => ({ ...link, owner: link.load_balancer_id })),
  ].filter((link) => sameId(link.network_id, networkId));
}

const subnetsOf = (store: Store, networkId: unknown) =>
  store.all("hcloud_network_subnet").filter((subnet) => sameId(subnet.network_id, networkId));

/** Gives `link` its network and address. */
export function joinNetwork(link: Item, store: Store, owner: Item) {
  insist(link.subnet_id || link.network_id, "invalid_input", "must specify either network_id or subnet_id");
  const subnet = link.subnet_id
    ? store.get("hcloud_network_subnet", link.subnet_id)
    : subnetsOf(store, link.network_id).findLast(({ ip_range }) => !link.ip || within(link.ip, ip_range));
  insist(subnet, "no_subnet_available", `network ${link.network_id} has no subnet that fits`);
  const zone = owner.network_zone ?? offered("hcloud_location", owner.location)?.network_zone;
  insist(zone === subnet.network_zone, "invalid_input", `${owner.name} is not in the zone ${subnet.network_zone}`);
  const others = members(store, subnet.network_id).filter((member) => !sameId(member.owner, owner.id));
  const taken = new Set([subnet.gateway, ...others.map(({ ip }) => ip)]);
  for (let offset = 1; !link.ip; offset++) {
    if (!taken.has(hostAt(subnet.ip_range, offset))) link.ip = hostAt(subnet.ip_range, offset);
  }
  insist(within(link.ip, subnet.ip_range) && !taken.has(link.ip), "ip_not_available", `${link.ip} is not available`);
  link.network_id = subnet.network_id;
  if ("mac_address" in link) link.mac_address = "86:00:00:00:00:01";
  if ("alias_ips" in link) link.alias_ips ??= [];
}

const subnet: Rules = {
  accept(subnet, { store }) {
    const network = store.get("hcloud_network", subnet.network_id);
    checkRange(subnet.ip_range);
    insist(within(subnet.ip_range, network.ip_range), "invalid_input", `${subnet.ip_range} is outside the network`);
    const clash = subnetsOf(store, network.id).find(({ ip_range }) => overlap(ip_range, subnet.ip_range));
    insist(!clash, "invalid_input", `${subnet.ip_range} overlaps another subnet`);
    subnet.id = `${network.id}-${subnet.ip_range}`;
    subnet.gateway = hostAt(network.ip_range, 1);
  },
  remove({ network_id, ip_range }, { store }) {
    const inUse = members(store, network_id).some(({ ip }) => within(ip, ip_range));
    insist(!inUse, "resource_in_use", `subnet ${ip_range} has attached resources`);
  },
};

const firewall: Rules = {
  accept({ rule: rules }) {
    insist(rules.length <= 50, "invalid_input", "a firewall has at most 50 rules");
    for (const { direction, protocol, port, source_ips, destination_ips } of rules) {
      const ranges = (direction === "in" ? source_ips : destination_ips) ?? [];
      insist(ranges.length > 0 && ranges.length <= 100, "invalid_input", "a rule has 1 to 100 ranges");
      for (const range of ranges) checkRange(range);
      const fits = ["tcp", "udp"].includes(protocol) ? /^(any|\d+(-\d+)?)$/.test(port) : !port;
      insist(fits, "invalid_input", `port ${port} does not fit ${protocol}`);
    }
  },
  remove({ id, name }, { store }) {
    const inUse = store.all("hcloud_server").some(({ firewall_ids }) => firewall_ids.includes(Number(id)));
    insist(!inUse, "resource_in_use", `firewall ${name} is in use`);
  },
};

const target: Rules = {
  accept(target, { store }) {
    const balancer = store.get("hcloud_load_balancer", target.load_balancer_id);
    if (target.server_id) store.get("hcloud_server", target.server_id);
    target.use_private_ip ??= false;
    if (!target.use_private_ip) return;
    insist(balancer.network_id, "load_balancer_not_attached_to_network", `${balancer.name} is in no network`);
    const joined = members(store, balancer.network_id).some(({ owner }) => sameId(owner, target.server_id));
    insist(joined || !target.server_id, "server_not_attached_to_network", `server ${target.server_id} is not in it`);
  },
};

export const networkRules: Record<string, Rules> = {
  hcloud_network: { accept: ({ ip_range }) => checkRange(ip_range) },
  hcloud_network_subnet: subnet,
  hcloud_network_route: {
    accept({ network_id, destination }, { store }) {
      const clash = subnetsOf(store, network_id).some(({ ip_range }) => overlap(ip_range, destination));
      insist(!clash, "invalid_input", `${destination} overlaps a subnet`);
    },
  },
  hcloud_server_network: {
    accept: (link, { store }) => joinNetwork(link, store, store.get("hcloud_server", link.server_id)),
  },
  hcloud_firewall: firewall,
  hcloud_firewall_attachment: {
    accept({ firewall_id }, { store }) {
      store.get("hcloud_firewall", firewall_id);
    },
  },
  hcloud_load_balancer: {
    accept(balancer, { newAddress }) {
      insist(balancer.location || balancer.network_zone, "invalid_input", "give location or network_zone");
      balancer.network_zone ??= offered("hcloud_location", balancer.location)?.network_zone;
      balancer.ipv4 ??= newAddress();
      balancer.ipv6 ??= `2001:db8:${balancer.id}::1`;
    },
  },
  hcloud_load_balancer_network: {
    accept(link, { store }) {
      const balancer = store.get("hcloud_load_balancer", link.load_balancer_id);
      joinNetwork(link, store, balancer);
      Object.assign(balancer, { network_id: link.network_id, network_ip: link.ip });
    },
  },
  hcloud_load_balancer_service: {
    accept({ load_balancer_id, protocol, listen_port, destination_port }, { store }) {
      store.get("hcloud_load_balancer", load_balancer_id);
      insist(
        protocol !== "tcp" || (listen_port && destination_port),
        "invalid_input",
        "a tcp service needs both ports",
      );
    },
  },
  hcloud_load_balancer_target: target,
};
