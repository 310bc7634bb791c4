// Two Debian servers in QEMU. They reach each other and nothing else, and end with this process.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { freePort, makeKey } from "../../system/ssh/servers.ts";
import { toolsDir } from "../../system/tools.ts";

export interface Guest {
  /** On the link between the guests. */
  address: string;
  /** Made for this guest alone, so what is sent to its port can reach no other server. */
  hostKey: string;
  sshPort: number;
  apiPort: number;
  stop(): Promise<void>;
}

export interface Guests {
  keyFile: string;
  controlPlane: Guest;
  worker: Guest;
  stop(): Promise<void>;
}

interface Machine {
  name: string;
  /** The last byte of its address, and the third of its pods' addresses. */
  number: number;
  peer: number;
  /** Its end of the link, as QEMU's socket backend takes it. */
  link: string;
}

const boot = join(toolsDir, "cluster/boot");
const addressOf = (number: number): string => `192.168.77.${number}`;
const podsOf = (number: number): string => `10.244.${number}.0/24`;

/** No CNI chart can be pulled, so each node has a bridge for its pods and a route to the other's. */
function networkFiles({ number, peer }: Machine): Record<string, string> {
  const ipam = { type: "host-local", subnet: podsOf(number), routes: [{ dst: "0.0.0.0/0" }] };
  const bridge = { type: "bridge", bridge: "cni0", isGateway: true, hairpinMode: true, ipam };
  return {
    "etc/cni/net.d/10-bridge.conflist": JSON.stringify({ cniVersion: "1.0.0", name: "pods", plugins: [bridge] }),
    "etc/systemd/network/eth0.network": "[Match]\nName=eth0\n[Network]\nAddress=10.0.2.15/24\nGateway=10.0.2.2\n",
    "etc/systemd/network/eth1.network": `[Match]\nName=eth1\n[Network]\nAddress=${addressOf(number)}/24
[Route]\nDestination=${podsOf(peer)}\nGateway=${addressOf(peer)}\n`,
  };
}

/** Adds the guest's own files to the shared initramfs, whose init copies them to the disk. Returns the host key. */
function writeInitramfs(dir: string, machine: Machine, publicKey: string): string {
  const files = {
    ...networkFiles(machine),
    "etc/hostname": `${machine.name}\n`,
    "etc/hosts": `127.0.0.1 localhost\n${addressOf(machine.number)} ${machine.name}\n`,
    "root/.ssh/authorized_keys": `${publicKey}\n`,
  };
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, "node", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
  mkdirSync(join(dir, "node/etc/ssh"));
  const hostKey = makeKey(join(dir, "node/etc/ssh/ssh_host_ed25519_key"));
  copyFileSync(join(boot, "initramfs"), join(dir, "initramfs"));
  execFileSync("sh", ["-c", "find node | cpio --quiet -o -H newc -R 0:0 >>initramfs"], { cwd: dir });
  return hostKey;
}

async function startGuest(parent: string, machine: Machine, publicKey: string): Promise<Guest> {
  const dir = join(parent, machine.name);
  const hostKey = writeInitramfs(dir, machine, publicKey);
  const overlay = ["create", "-q", "-f", "qcow2", "-F", "raw", "-b", join(boot, "disk.raw"), "disk.qcow2"];
  execFileSync("qemu-img", overlay, { cwd: dir });
  const [sshPort, apiPort] = await Promise.all([freePort(), freePort()]);
  const forwards = `hostfwd=tcp:127.0.0.1:${sshPort}-:22,hostfwd=tcp:127.0.0.1:${apiPort}-:6443`;
  const options = [
    ["-accel", "tcg", "-cpu", "Westmere", "-m", "3G"],
    // A busy guest's clock follows its instructions, so on a loaded machine its probes neither fail nor pile up.
    ["-icount", "shift=1"],
    ["-nodefaults", "-display", "none", "-serial", "file:console.log"],
    ["-monitor", "unix:monitor,server=on,wait=off"],
    ["-kernel", join(boot, "vmlinuz"), "-initrd", "initramfs"],
    ["-append", "console=ttyS0 quiet net.ifnames=0 mitigations=off nowatchdog init_on_alloc=0 audit=0 apparmor=0"],
    ["-drive", "file=disk.qcow2,if=virtio,cache=unsafe"],
    ["-netdev", `user,id=host,restrict=on,${forwards}`, "-device", "virtio-net-pci,netdev=host,romfile="],
    ["-netdev", `socket,id=link,${machine.link}`],
    ["-device", `virtio-net-pci,netdev=link,romfile=,mac=52:54:00:00:77:${machine.number}`],
  ].flat();
  // QEMU opens the link before it goes on to the monitor, so a guest that has greeted can be connected to.
  const command = ["--pdeathsig", "KILL", "nice", "-n", "5", "qemu-system-x86_64", ...options, "-qmp", "stdio"];
  const qemu = spawn("setpriv", command, { cwd: dir, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(qemu, "exit");
  const started = await Promise.race([once(qemu.stdout, "data").then(() => true), exited.then(() => false)]);
  if (!started) throw new Error(`QEMU did not start ${machine.name}`);
  return {
    address: addressOf(machine.number),
    hostKey,
    sshPort,
    apiPort,
    async stop() {
      qemu.kill("SIGKILL");
      await exited;
    },
  };
}

/** Returns before the guests have booted. Their disks, console logs and login key are kept in `dir`. */
export async function startGuests(dir: string): Promise<Guests> {
  const keyFile = join(dir, "id");
  const publicKey = makeKey(keyFile);
  const link = `127.0.0.1:${await freePort()}`;
  const start = (machine: Machine): Promise<Guest> => startGuest(dir, machine, publicKey);
  const controlPlane = await start({ name: "control-plane", number: 10, peer: 20, link: `listen=${link}` });
  const worker = await start({ name: "worker", number: 20, peer: 10, link: `connect=${link}` });
  return {
    keyFile,
    controlPlane,
    worker,
    async stop() {
      await Promise.all([controlPlane.stop(), worker.stop()]);
    },
  };
}
