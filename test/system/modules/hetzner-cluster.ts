// modules/hetzner-cluster against the stand-in for hcloud, with simulated cluster hosts behind its servers.
import { World } from "../../cluster/simulation/world.ts";
import type { Boot } from "../../stand-ins/hcloud/cloud/machine.ts";
import { cloudConfigIn, guestPort } from "./guests.ts";
import { hetznerProject } from "./hetzner.ts";
import { SimulatedSshd, variablesOf } from "./hetzner-cluster/sshd.ts";

export const token = "SecretToken0".padEnd(64, "x");

/**
 * Each server is a machine of `world`, with SSH on its public address, a loopback one. The module needs
 * `ssh_port = guestPort`, and a stock image. `world.log` also tells when a server is deleted.
 */
export function simulatedServers(world = new World()) {
  const sshds = new Map<string, SimulatedSshd>();
  const boot: Boot = async ({ name, address = "", privateIps, userData = "" }) => {
    const machine = world.add(name, privateIps[0]);
    const config = cloudConfigIn(userData);
    const sshd = new SimulatedSshd({
      address,
      port: guestPort,
      hostKeys: [config.ssh_keys.ecdsa_private],
      authorizedKeys: config.ssh_authorized_keys,
      async onCommand(text) {
        const { action, ...values } = variablesOf(text);
        if (action) return world.answer(machine, action, values);
        if (text.startsWith("cloud-init status")) return { status: 0 };
        if (text === "cat /etc/kubernetes/pki/ca.crt" && machine.ca) return { status: 0, stdout: machine.ca };
        return { status: 127, stderr: `not simulated: ${text}\n` };
      },
    });
    sshds.set(name, await sshd.start());
    return {
      async stop() {
        world.log.push(`${name} deleted`);
        await world.destroy(name);
        await sshd.stop();
      },
    };
  };
  return { boot, world, sshds };
}

/** A cluster called `demo`, with all its outputs under `cluster`. */
export const clusterModule = (body = "", version = "1.33.4") => `
variable "hcloud_token" {
  type      = string
  ephemeral = true
}
module "cluster" {
  source             = "../modules/hetzner-cluster"
  name               = "demo"
  kubernetes_version = "${version}"
  hcloud_token       = var.hcloud_token
  allowed_api_ranges = ["127.0.0.0/8"]
  ssh_port           = ${guestPort}
  ${body}
}
output "cluster" { value = module.cluster }
`;

/** As `hetznerProject`. Write the configuration, such as `clusterModule()`, then call `project.init()`. */
export async function hetznerClusterProject(engine: string) {
  const { boot, ...simulated } = simulatedServers();
  const made = await hetznerProject(engine, boot);
  made.project.env.TF_VAR_hcloud_token = token;
  return { ...made, ...simulated };
}
