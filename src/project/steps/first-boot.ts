import { attributeOf, evaluate } from "../../hcl/evaluate.ts";
import type { Block, Expression } from "../../hcl/syntax.ts";
import { knownText, markSensitive, NULL, string, type Value } from "../../hcl/value.ts";
import { HOLE, withLineFeeds } from "../../shell/text.ts";
import { bodyValue, objectsIn } from "../blocks.ts";
import { Cell } from "../cell.ts";
import type { ResourceInstance } from "../resource-instance.ts";
import { scriptOnServer } from "./remote.ts";
import { serverOf } from "./server.ts";
import { outcomesOf, type Settings, type Step, settingsOf, stepOf, textOf } from "./step.ts";

/** One argument that takes first-boot data. */
export interface BootSlot {
  /** The argument, and the key in it if it is a map. */
  readonly path: readonly [string, string?];
  /** Who refuses more than how many bytes, counted before any base64. */
  readonly limit?: readonly [string, number];
  readonly base64?: "required" | "optional";
  /** Google's guest agent runs it as it is, where cloud-init would read a header and convert line ends. */
  readonly startupScript?: true;
  /** Nothing reads this key. It is a common slip for the one named here. */
  readonly slipFor?: string;
}

const EC2 = ["EC2", 16 * 1024] as const;
const GCE = ["Compute Engine", 256 * 1024] as const;

const AWS: readonly BootSlot[] = [
  { path: ["user_data"], limit: EC2, base64: "optional" },
  { path: ["user_data_base64"], limit: EC2, base64: "required" },
];

const GOOGLE: readonly BootSlot[] = [
  { path: ["metadata_startup_script"], limit: GCE, startupScript: true },
  { path: ["metadata", "startup-script"], limit: GCE, startupScript: true },
  { path: ["metadata", "user-data"], limit: GCE },
  { path: ["metadata", "startup_script"], slipFor: "startup-script" },
  { path: ["metadata", "user_data"], slipFor: "user-data" },
];

const SLOTS = new Map<string | undefined, readonly BootSlot[]>([
  ["hcloud_server", [{ path: ["user_data"], limit: ["Hetzner", 32 * 1024], base64: "optional" }]],
  ["aws_instance", AWS],
  ["aws_spot_instance_request", AWS],
  ["aws_launch_configuration", AWS],
  ["aws_launch_template", [{ path: ["user_data"], limit: EC2, base64: "required" }]],
  ["google_compute_instance", GOOGLE],
  ["google_compute_instance_template", GOOGLE],
  ["google_compute_instance_from_template", GOOGLE],
  ["google_compute_region_instance_template", GOOGLE],
]);

const isMultipart = ({ labels: [type] }: Block): boolean =>
  type === "cloudinit_config" || type === "template_cloudinit_config";

export const hasBootData = (block: Block): boolean =>
  isMultipart(block) ||
  (block.type === "resource" &&
    (SLOTS.get(block.labels[0])?.some(({ path }) => block.body.attribute(path[0])) ?? false));

export const holdsPublicKey = ({ type, labels: [kind], body }: Block): boolean =>
  type === "resource" &&
  (kind === "hcloud_ssh_key" || kind === "aws_key_pair") &&
  body.attribute("public_key") !== undefined;

/** What stands inside `base64encode(...)` or `base64gzip(...)`, which keeps its known parts where the encoded text would not. */
const unencoded = (expression: Expression): Expression | undefined =>
  expression.kind === "call" && /^base64(encode|gzip)$/.test(expression.name) ? expression.args[0] : undefined;

function decoded(value: Value): Value | undefined {
  const text = knownText(value);
  if (!text || !/^[A-Za-z\d+/\r\n]{8,}={0,2}\s*$/.test(text)) return undefined;
  return { ...string(Buffer.from(text, "base64").toString()), sensitive: value.sensitive };
}

const isOff = (resource: ResourceInstance, flag: string): boolean => {
  const value = resource.argument(flag)?.value;
  return value?.kind === "bool" && !value.value;
};

/** What is known of a cloudinit_config's result, which without gzip is at least as large as its parts. */
function uncompressedArchive(value: Value, { evaluation }: ResourceInstance): Settings | undefined {
  const [source, attribute] = evaluation.sourceOf(value) ?? [];
  if (!source || attribute !== "rendered" || !isMultipart(source.block) || !isOff(source, "gzip")) return undefined;
  const contents = partsOf(source).parts.map((part) => textOf(part.get("content") ?? NULL, true).text);
  const data = markSensitive(string(["Content-Type: multipart/mixed", HOLE, ...contents].join("\n")));
  return new Map<string, Value>([
    ["data", data],
    ...(isOff(source, "base64_encode") ? [] : [["encoded", NULL] as const]),
  ]);
}

function slotStep(slot: BootSlot, resource: ResourceInstance): Step[] {
  const [name, key] = slot.path;
  const expression = resource.block.body.attribute(name)?.expression;
  if (!expression) return [];
  const inner = slot.base64 && unencoded(expression);
  const cell = new Cell(resource.evaluation, "data", expression.span, () => {
    const value = evaluate(inner ?? expression, resource.scope);
    if (key === undefined) return value;
    return value.kind === "object" && value.entries.has(key) ? attributeOf(value, key, expression.span) : NULL;
  });
  const settings = outcomesOf([cell], resource).map(([value = NULL]): Settings => {
    const archive = uncompressedArchive(value, resource);
    if (archive) return inner ? new Map(archive).set("encoded", NULL) : archive;
    const plain = slot.base64 && !inner ? decoded(value) : undefined;
    return new Map([["data", plain ?? value], ...(inner || plain ? [["encoded", NULL] as const] : [])]);
  });
  if (cell.value.kind === "null") return [];
  const compressed = expression.kind === "call" && expression.name === "base64gzip";
  return [bootStep(compressed ? { ...slot, limit: undefined } : slot, resource, cell, settings)];
}

function bootStep(slot: BootSlot, resource: ResourceInstance, cell: Cell, settings: readonly Settings[]): Step {
  const scripts = settings.map((outcome) => textOf(outcome.get("data") ?? NULL));
  const invocations = scripts
    .filter(({ text }) => slot.startupScript || text.startsWith("#!"))
    .map((script) => scriptOnServer(slot.startupScript ? script : withLineFeeds(script), "#!/bin/bash", false));
  const server = serverOf(
    `boot of ${resource.address}`,
    resource,
    undefined,
    scripts[0]?.text ?? "",
    resource.module.node,
  );
  return { ...stepOf(resource), kind: "first-boot", cells: [cell], settings, invocations, server, slot };
}

function partsOf(resource: ResourceInstance): { cell: Cell; parts: readonly ReadonlyMap<string, Value>[] } {
  const { block, scope, evaluation } = resource;
  const next = block.span.source.text.indexOf("\n}", block.span.end);
  const span = { ...block.span, end: next < 0 ? block.span.end : next };
  const cell = new Cell(evaluation, "data", span, () =>
    bodyValue(block.body, { part: { content: null, content_type: null } }, scope),
  );
  const [[config] = []] = outcomesOf([cell], resource);
  return { cell, parts: objectsIn(objectsIn(config)[0]?.get("part")) };
}

/** Each part of a cloudinit_config that says it is a cloud-config, or that cloud-init knows by its first line. */
function partSteps(resource: ResourceInstance): Step[] {
  const { cell, parts } = partsOf(resource);
  return parts.flatMap((part, order): Step[] => {
    const given = part.get("content_type") ?? NULL;
    const type = given.kind === "null" ? "text/plain" : knownText(given);
    const settings = [new Map([["data", part.get("content") ?? NULL]])];
    if (type === "text/plain" || type === "text/x-shellscript")
      return [{ ...bootStep({ path: ["part"] }, resource, cell, settings), order }];
    if (type !== "text/cloud-config") return [];
    return [{ ...stepOf(resource), kind: "first-boot", order, cells: [cell], settings }];
  });
}

export function firstBootSteps(resource: ResourceInstance): Step[] {
  if (isMultipart(resource.block)) return partSteps(resource);
  return (SLOTS.get(resource.block.labels[0]) ?? []).flatMap((slot, order) =>
    slotStep(slot, resource).map((step) => ({ ...step, order })),
  );
}

export function publicKeySteps(resource: ResourceInstance): Step[] {
  const written = resource.block.body.attribute("public_key");
  const cell = written && resource.module.cellOf("public_key", written, resource.scope);
  return cell
    ? [{ ...stepOf(resource), kind: "public-key", cells: [cell], settings: settingsOf([cell], resource) }]
    : [];
}
