// `npm run local-cluster`: brings examples/local-cluster up, and keeps it until Ctrl-C.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { engines } from "../../system/tools.ts";
import { kubectlProgram, prepareCluster } from "./local-cluster.ts";

const cluster = await prepareCluster();
const { dir, env, home } = cluster.project;
const interrupted = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);

try {
  cluster.describe("1.33.4");
  const apply = spawn(engines.tofu, ["apply", "-auto-approve"], { cwd: dir, env, stdio: "inherit" });
  const [status] = await once(apply, "exit");
  if (status === 0) {
    await cluster.fetchKubeconfig();
    console.log(`
The cluster is up. In another terminal:

  ${kubectlProgram} --kubeconfig ${cluster.kubeconfig} get nodes
  HOME=${home} ${engines.tofu} -chdir=${dir} plan

Ctrl-C stops the guests and deletes them.`);
    await interrupted;
  } else process.exitCode = 1;
} finally {
  await cluster.remove();
}
