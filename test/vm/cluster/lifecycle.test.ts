// One cluster's whole life, with real kubeadm and a real OpenTofu. Each test starts where the one before it ended.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { run } from "../../../src/index.ts";
import type { Guest } from "./guests.ts";
import { kubectlProgram, type LocalCluster, prepareCluster } from "./local-cluster.ts";

const [older, newer] = ["1.33.4", "1.34.3"];
const patiently = { timeout: 900_000, interval: 5000 };

let cluster: LocalCluster;
let hasFailed = false;

beforeAll(async () => {
  cluster = await prepareCluster();
});
afterAll(() => cluster?.remove());
beforeEach(({ skip, onTestFailed }) => {
  skip(hasFailed, "an earlier stage failed");
  onTestFailed(() => {
    hasFailed = true;
  });
});

async function kubectl(...args: string[]) {
  const env = { HOME: cluster.project.home, KUBECONFIG: cluster.kubeconfig };
  return (await promisify(execFile)(kubectlProgram, args, { env })).stdout.trim();
}

const get = (what: string, path: string) => kubectl("get", ...what.split(" "), `--output=jsonpath=${path}`);

async function nodes() {
  const { items } = JSON.parse(await kubectl("get", "nodes", "--output=json"));
  return items.map(({ metadata, spec, status }) => {
    const ready = status.conditions.some((one) => one.type === "Ready" && one.status === "True");
    const state = `${ready ? "Ready" : "NotReady"}${spec.unschedulable ? ", cordoned" : ""}`;
    return `${metadata.name} ${status.nodeInfo.kubeletVersion} ${state}`;
  });
}

async function shell({ sshPort, hostKey }: Guest, command: string) {
  const ssh = { host: "127.0.0.1", port: sshPort, hostKey, privateKeyFile: cluster.guests.keyFile };
  return (await run({ ssh, commands: [command] })).stdout.trim();
}

/** Whatever is left of a cluster on a guest: keys, data, slipway's marker and processes. */
function remainsOn(guest: Guest) {
  const files = "find /etc/kubernetes /var/lib/etcd /var/lib/kubelet /var/lib/slipway -type f 2>/dev/null";
  return shell(guest, `${files}; pgrep -l '^(kube|etcd|coredns|httpd)'; ctr -n k8s.io tasks list -q`);
}

async function expectServiceAcrossNodes() {
  const probe = fileURLToPath(new URL("probe.yaml", import.meta.url));
  await expect.poll(() => get("serviceaccount default", "{.metadata.name}"), patiently).toBe("default");
  await kubectl("apply", "--server-side", "--validate=false", "--filename", probe);
  await expect
    .poll(() => get("pod client", "{.spec.nodeName} {.status.phase}"), patiently)
    .toBe("control-plane Succeeded");
  expect(await kubectl("logs", "client")).toBe("hello from worker");
  await kubectl("delete", "pod", "client");
}

/** A refresh that cannot reach the cluster also plans nothing, but it warns. */
async function expectNothingToDo() {
  expect(await cluster.project.emptyPlan()).not.toContain("Warning");
  expect(await cluster.slipway("plan")).toBe("Nothing to do.");
}

test("an apply ends with a control plane and a worker that are Ready", async () => {
  cluster.describe(older);
  await cluster.project.apply();
  await cluster.fetchKubeconfig();
  expect(await nodes()).toEqual([`control-plane v${older} Ready`, `worker v${older} Ready`]);
});

test("no join token is left, and state holds no key", async () => {
  expect(await get("secrets --namespace kube-system", "{.items[*].metadata.name}")).toBe("");
  const state = cluster.project.read("terraform.tfstate");
  expect(state).not.toMatch(/PRIVATE KEY|client-key-data/);
  expect(state).not.toContain(btoa("-----BEGIN RSA PRIVATE K"));
});

test("a pod reaches a Service on the other node", expectServiceAcrossNodes);

test("a second plan is empty", expectNothingToDo);

test("the cluster goes from 1.33 to 1.34", async () => {
  cluster.describe(newer);
  await cluster.project.apply();
  expect(await nodes()).toEqual([`control-plane v${newer} Ready`, `worker v${newer} Ready`]);
  expect(JSON.parse(await kubectl("get", "--raw=/version")).gitVersion).toContain(`v${newer}`);
  const images = await get("daemonset kube-proxy --namespace kube-system", "{..image}");
  expect(images).toBe(`registry.k8s.io/kube-proxy:v${newer}`);
});

test("the upgraded cluster still serves, and plans nothing", async () => {
  await expectServiceAcrossNodes();
  await expectNothingToDo();
});

test("a worker is drained, reset and removed", async () => {
  cluster.describe(newer, ["control-plane"]);
  await cluster.project.apply();
  expect(await nodes()).toEqual([`control-plane v${newer} Ready`]);
  expect(await get("pods --field-selector spec.nodeName=worker", "{.items[*].metadata.name}")).toBe("");
  expect(await remainsOn(cluster.guests.worker)).toBe("");
});

test("an etcd backup restores", async () => {
  const folder = join(cluster.project.root, "backup");
  await kubectl("create", "configmap", "before", "--from-literal=kept=yes");
  await cluster.slipway("backup", folder);
  await kubectl("delete", "configmap", "before");
  await kubectl("create", "configmap", "after");

  await cluster.slipway("restore", folder, "--yes");
  // This is still the kubeconfig from before the restore.
  expect(await get("configmaps", "{.items[*].metadata.name}")).toBe("before kube-root-ca.crt");
  expect(await get("configmap before", "{.data.kept}")).toBe("yes");
  expect(await nodes()).toEqual([`control-plane v${newer} Ready`]);
  await expectNothingToDo();
});

test("a restore keeps the data that it replaced", async () => {
  const kept = await shell(cluster.guests.controlPlane, "ls /var/lib/slipway/etcd-before-restore/snap");
  expect(kept.split("\n")).toContain("db");
});

test("destroy leaves nothing on the guests or in state", async () => {
  expect(await cluster.project.destroy()).not.toContain("Warning");
  expect(cluster.project.state()).toEqual({});
  expect(await remainsOn(cluster.guests.controlPlane)).toBe("");
});
