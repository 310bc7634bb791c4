import { isKnown, visible } from "../shell/text.ts";
import { cannotStart } from "./engine/advice.ts";
import type { Rule } from "./rule.ts";

const GROUP = "client.authentication.k8s.io";

/** The first releases that are known to refuse v1alpha1. */
const DROPPED_ALPHA = new Map([
  ["kubernetes", [2, 13]],
  ["helm", [2, 6]],
]);

const TOKEN_SOURCE =
  "or pass a token from the cloud's own provider, such as aws_eks_cluster_auth or google_client_config";

export const execPlugin: Rule = {
  name: "exec-plugin",
  summary: "A provider's exec credential plugin cannot work",
  explanation: `The kubernetes, helm and kubectl providers can get their credentials by running a program, such as aws or
gke-gcloud-auth-plugin. It is started with no shell on the machine of the engine, at the first call to the cluster. On a
first apply that is after the cluster has been built.

Install the program, or pass a token from the cloud's own provider. api_version must be ${GROUP}/v1beta1
or v1: current providers refuse v1alpha1.

A provider that nothing uses, or that also has a token or a client certificate, never starts its plugin.`,

  inspect(event, scene) {
    return scene.step.kind === "exec-plugin" ? cannotStart(event, scene, "the exec plugin", TOKEN_SOURCE) : undefined;
  },

  inspectStep({ step: { plugin } }) {
    const at = plugin?.apiVersion;
    if (!at || !isKnown(at.text) || at.text === `${GROUP}/v1` || at.text === `${GROUP}/v1beta1`) return undefined;
    const problem = { key: "api version", effect: "fails", at, help: `Set api_version = "${GROUP}/v1beta1".` } as const;
    if (at.text !== `${GROUP}/v1alpha1`)
      return { ...problem, message: `api_version "${visible(at.text)}" is not a version of the credential API` };
    const [major, minor = 0] = DROPPED_ALPHA.get(plugin.provider) ?? [];
    if (major !== undefined && plugin.newest && (plugin.newest[0] - major || plugin.newest[1] - minor) < 0)
      return undefined;
    return {
      ...problem,
      doubtful: major === undefined,
      message: "api_version v1alpha1 was removed in Kubernetes 1.24, and current providers refuse it",
    };
  },
};
