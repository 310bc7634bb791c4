import type { Block } from "../../hcl/syntax.ts";
import { knownText, NULL, type Value } from "../../hcl/value.ts";
import type { Invocation } from "../../shell/simulate.ts";
import { bodyValue, findNested, objectsIn, type Shape } from "../blocks.ts";
import { Cell } from "../cell.ts";
import type { ModuleInstance } from "../module-instance.ts";
import { isUsed } from "../provider-use.ts";
import { environmentOf, outcomesOf, type Step, textOf, wordsOf } from "./step.ts";

const OTHER_CREDENTIALS = ["token", "username", "client_certificate"];

const CONNECTION: Shape = {
  exec: { api_version: null, command: null, args: null, env: null },
  ...Object.fromEntries(OTHER_CREDENTIALS.map((name) => [name, null])),
};

/** The kubernetes and kubectl providers hold `exec` themselves; helm, flux and argocd hold it under `kubernetes`. */
const SHAPE: Shape = { ...CONNECTION, kubernetes: CONNECTION };

export const mayHavePlugin = ({ body }: Block): boolean =>
  Boolean(findNested(body, "exec") ?? findNested(body, "kubernetes"));

const isSet = (value: Value = NULL): boolean => value.kind !== "null" && knownText(value) !== "";

export function execPluginSteps(key: string, owner: Block, module: ModuleInstance): Step[] {
  const header = findNested(owner.body, "exec") ?? findNested(owner.body, "kubernetes");
  if (!header || !isUsed(key, module)) return [];
  // From its header on, since a block's own span ends there.
  const next = header.source.text.indexOf("\n}", header.end);
  const span = { ...header, end: next < 0 ? header.source.text.length : next };
  const cell = new Cell(module.evaluation, "exec", span, () => bodyValue(owner.body, SHAPE, module.scope));

  const found = outcomesOf([cell], module).map(([config]) => {
    const connections = objectsIn(config).flatMap((outer) => [outer, ...objectsIn(outer.get("kubernetes"))]);
    const connection = connections.find((candidate) => objectsIn(candidate.get("exec")).length > 0);
    const [exec] = objectsIn(connection?.get("exec"));
    // client-go never starts the plugin when it has other credentials.
    const starts = exec && !OTHER_CREDENTIALS.some((name) => isSet(connection?.get(name)));
    const argv = starts ? [textOf(exec.get("command") ?? NULL), ...wordsOf(exec.get("args"))] : [];
    const invocation: Invocation = { argv, environment: environmentOf(exec?.get("env")) };
    const apiVersion = exec?.get("api_version");
    return { invocation, settings: new Map(apiVersion ? [["api_version", apiVersion]] : []) };
  });
  return [
    {
      kind: "exec-plugin",
      address: module.qualify(`provider.${key}`),
      module,
      owner,
      order: 0,
      phase: "plan",
      tolerated: false,
      cells: [cell],
      switches: module.switches,
      invocations: found.map(({ invocation }) => invocation),
      settings: found.map(({ settings }) => settings),
    },
  ];
}
