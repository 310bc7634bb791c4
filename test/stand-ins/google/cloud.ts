// GKE's reading calls and Google's token services, for one cluster. Tests change `state` as Google would.
import { createVerify, generateKeyPairSync } from "node:crypto";
import { type Call, type Reply, reviewToken, serveApi } from "../api-server.ts";

const parent = "projects/shop-4711/locations/europe-west4";
export const clusterId = `${parent}/clusters/shop`;
export const deployer = "deployer@shop-4711.iam.gserviceaccount.com";

export const failure = (code: number, status: string, message: string, more = {}): Reply => ({
  status: code,
  body: { error: { code, message, status, ...more } },
});

/** Its link has the project's number, as Google's do. */
export const operationOn = (target: string, status: string, more = {}) => ({
  name: `operation-${target.replaceAll("/", "-")}`,
  operationType: "UPGRADE_MASTER",
  targetLink: `https://container.googleapis.com/v1/projects/4711/locations/europe-west4/clusters/${target}`,
  status,
  ...more,
});

export async function startGoogle({ endpoint = "127.0.0.1:1", ca = "" } = {}) {
  const tokens = new Map<string, { owner: string; expires: number }>();
  const pair = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const initial = () => ({
    cluster: {
      name: "shop",
      status: "RUNNING",
      endpoint,
      masterAuth: { clusterCaCertificate: btoa(ca) },
      controlPlaneEndpointsConfig: {
        dnsEndpointConfig: { endpoint: "gke-1.europe-west4.gke.goog" },
        ipEndpointsConfig: {
          enabled: true,
          enablePublicEndpoint: true,
          publicEndpoint: endpoint,
          privateEndpoint: "127.0.0.1:1",
        },
      },
      nodePools: [{ name: "default", status: "RUNNING" }],
      // biome-ignore lint/suspicious/noExplicitAny: tests set any field of the published message
    } as any,
    operations: [] as object[],
    /** The Kubernetes groups of each account. */
    access: { user: ["system:masters"] } as Record<string, string[]>,
    /** Answers that go out before any proper one. */
    faults: [] as Reply[],
  });
  const state = initial();

  function issue(owner: string) {
    const token = `ya29.${owner.replace(/@.*/, "")}-${tokens.size}`;
    tokens.set(token, { owner, expires: Date.now() + 3_600_000 });
    return token;
  }

  function ownerOf(token = "") {
    const known = tokens.get(token.replace("Bearer ", ""));
    return known && Date.now() < known.expires ? known.owner : undefined;
  }

  function userOf(token: string) {
    const username = ownerOf(token);
    return username ? { username, groups: state.access[username] ?? [] } : undefined;
  }

  function signerOf(assertion: string) {
    const [head, claims, signature] = assertion.split(".");
    const sound = createVerify("RSA-SHA256").update(`${head}.${claims}`).verify(pair.publicKey, signature, "base64url");
    const { iss, scope } = JSON.parse(Buffer.from(claims, "base64url").toString());
    return sound && scope.includes("cloud-platform") && iss;
  }

  function grant({ body }: Call): Reply {
    const form = Object.fromEntries(new URLSearchParams(body));
    const owner = form.assertion
      ? signerOf(form.assertion)
      : (form.refresh_token ?? form.subject_token) === "valid" && "user";
    if (!owner)
      return { status: 400, body: { error: "invalid_grant", error_description: "Token has been expired or revoked." } };
    return { body: { access_token: issue(owner), expires_in: 3600, token_type: "Bearer" } };
  }

  const api = await serveApi((call) => {
    const path = decodeURIComponent(call.url.pathname);
    if (path === "/review") return reviewToken(call, userOf);
    if (path.endsWith("/token")) return grant(call);
    if (!ownerOf(call.headers.authorization))
      return failure(401, "UNAUTHENTICATED", "Request had invalid authentication credentials.");
    if (path.endsWith(`/${deployer}:generateAccessToken`)) {
      return { body: { accessToken: issue(deployer), expireTime: new Date(Date.now() + 3_600_000).toISOString() } };
    }
    const fault = state.faults.shift();
    if (fault) return fault;
    if (path === `/v1/${clusterId}`) return { body: state.cluster };
    if (path === `/v1/${parent}/operations`)
      return { body: state.operations.length > 0 ? { operations: state.operations } : {} };
    return failure(404, "NOT_FOUND", `Not found: ${path.slice(4)}.`);
  });

  return {
    ...api,
    state,
    issue,
    userOf,
    reset() {
      Object.assign(state, initial());
      api.calls.length = 0;
    },
    /** The kinds of credential file. Only a federated one can name its token service, so the others need a proxy. */
    files: {
      user: {
        type: "authorized_user",
        client_id: "id",
        client_secret: "secret",
        refresh_token: "valid",
        quota_project_id: "payer",
      },
      serviceAccount: {
        type: "service_account",
        client_email: deployer,
        private_key: pair.privateKey.export({ type: "pkcs8", format: "pem" }),
      },
      federated: (subjectFile: string) => ({
        type: "external_account",
        audience: "//iam.googleapis.com/projects/4711/locations/global/workloadIdentityPools/ci/providers/ci",
        subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
        token_url: `${api.url}/v1/token`,
        credential_source: { file: subjectFile },
      }),
    },
    /** Keeps slipway away from the real GKE, and Google's library from the metadata server. */
    env: {
      GOOGLE_CONTAINER_CUSTOM_ENDPOINT: `${api.url}/v1/`,
      METADATA_SERVER_DETECTION: "none",
      GCE_METADATA_HOST: new URL(api.url).host,
    },
  };
}
