// Signature Version 4 as AWS documents it, with none of the code that slipway signs with.
import { createHash, createHmac } from "node:crypto";
import type { Call } from "../api-server.ts";

export interface Signed {
  keyId: string;
  region: string;
  service: string;
  sessionToken?: string;
  signedAt: number;
  isBy(secret: string): boolean;
}

const digest = (text: string) => createHash("sha256").update(text).digest("hex");
const escaped = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

function signed({ method, url, headers, body }: Call, claim: Record<string, string | undefined>): Signed {
  const { credential = "", names = "", date = "", signature, sessionToken } = claim;
  const [keyId, ...scope] = credential.split("/");
  const query = [...url.searchParams]
    .filter(([name]) => name !== "X-Amz-Signature")
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map((pair) => pair.map(escaped).join("="));
  const path = url.pathname.split("/").map(escaped).join("/");
  const lines = names.split(";").map((name) => `${name}:${headers[name]}\n`);
  const canonical = [method, path, query.join("&"), lines.join(""), names, digest(body)].join("\n");
  const toSign = ["AWS4-HMAC-SHA256", date, scope.join("/"), digest(canonical)].join("\n");
  const chain = (key: Buffer, text: string) => createHmac("sha256", key).update(text).digest();
  return {
    keyId,
    region: scope[1],
    service: scope[2],
    sessionToken,
    signedAt: Date.parse(date.replace(/(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:")),
    isBy: (secret) => [...scope, toSign].reduce(chain, Buffer.from(`AWS4${secret}`)).toString("hex") === signature,
  };
}

export function signedRequest(call: Call): Signed {
  const {
    authorization = "",
    "x-amz-date": date,
    "x-amz-security-token": sessionToken,
  } = call.headers as Record<string, string>;
  const [, credential, names, signature] =
    /Credential=(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(authorization) ?? [];
  return signed(call, { credential, names, signature, date, sessionToken });
}

const allowedParameters =
  /^(Action|Version|X-Amz-(Algorithm|Credential|Date|Expires|Security-Token|Signature|SignedHeaders))$/;

/** The rules of aws-iam-authenticator. It adds the cluster's name as a header, and passes the URL on to STS. */
export function signedToken(token: string, cluster: string): Signed | undefined {
  const [, encoded] = /^k8s-aws-v1\.([\w-]+)$/.exec(token) ?? [];
  if (!encoded || token.length > 4096) return undefined;
  const url = new URL(Buffer.from(encoded, "base64url").toString());
  const query = Object.fromEntries(url.searchParams);
  const names = query["X-Amz-SignedHeaders"];
  const wellFormed =
    /^https:\/\/sts\.[a-z0-9-]+\.amazonaws\.com(\.cn)?\/\?/.test(url.href) &&
    Object.keys(query).every((name) => allowedParameters.test(name)) &&
    query.Action === "GetCallerIdentity" &&
    Number(query["X-Amz-Expires"]) <= 900 &&
    names.split(";").includes("x-k8s-aws-id");
  if (!wellFormed) return undefined;
  return signed(
    { method: "GET", url, headers: { host: url.host, "x-k8s-aws-id": cluster }, body: "" },
    {
      names,
      credential: query["X-Amz-Credential"],
      date: query["X-Amz-Date"],
      signature: query["X-Amz-Signature"],
      sessionToken: query["X-Amz-Security-Token"],
    },
  );
}
