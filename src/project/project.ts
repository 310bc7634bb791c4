import { join, resolve } from "node:path";
import { resetWork } from "../hcl/limits.ts";
import type { Block, Expression } from "../hcl/syntax.ts";
import type { Host } from "../hosts/host.ts";
import type { World } from "../shell/world.ts";
import { Disk } from "./disk.ts";
import { Evaluation } from "./evaluation.ts";
import { type InputOptions, readInputs } from "./inputs.ts";
import { ModuleInstance } from "./module-instance.ts";
import { type ConfigCache, loadModuleTree, type ModuleNode } from "./module-tree.ts";
import { namesIn, readSource, statOf } from "./read.ts";
import type { ResourceInstance } from "./resource-instance.ts";
import { execPluginSteps, mayHavePlugin } from "./steps/exec-plugin.ts";
import { externalSteps } from "./steps/external.ts";
import { firstBootSteps, hasBootData, holdsPublicKey, publicKeySteps } from "./steps/first-boot.ts";
import { provisionerSteps } from "./steps/provisioners.ts";
import type { Step } from "./steps/step.ts";
import { isUnit, Unit } from "./terragrunt/unit.ts";
import { modulesWith, resourcesWith } from "./walk.ts";
import { writtenFiles } from "./written-files.ts";

/** All that an apply of a project would start on one host. */
export interface Apply {
  readonly host: Host;
  readonly disk: Disk;
  readonly tree: ModuleNode;
  readonly evaluation: Evaluation;
  readonly steps: readonly Step[];
  writtenFiles(): World["effects"];
}

const isExternal = ({ type, labels }: Block): boolean => type !== "resource" && labels[0] === "external";

const hasProvisioner = ({ body }: Block): boolean => body.blocks("provisioner", 1).length > 0;

/** Which blocks have steps, and how to get them. Blocks without are never evaluated. */
const SOURCES: readonly (readonly [
  (block: Block) => boolean,
  (resource: ResourceInstance, host: Host, disk: Disk) => Step[],
])[] = [
  [isExternal, externalSteps],
  [hasProvisioner, provisionerSteps],
  [hasBootData, firstBootSteps],
  [holdsPublicKey, publicKeySteps],
];

function noteUnreadModules(root: ModuleInstance): void {
  const hasUnread = ({ children }: ModuleNode): boolean =>
    [...children.values()].some((child) => typeof child === "string");
  for (const module of modulesWith(root, hasUnread)) {
    for (const [name, call] of module.node.config.calls) {
      const reason = module.node.children.get(name);
      if (typeof reason === "string" && module.calls(name, call).instances.length > 0) {
        root.evaluation.unchecked.push({ span: call.span, reason });
      }
    }
  }
}

function rootModule(
  directory: string,
  disk: Disk,
  evaluation: Evaluation,
  options: InputOptions,
  cache: ConfigCache,
  given: ReadonlyMap<string, Expression> = new Map(),
): ModuleInstance {
  const dataDirectory = resolve(directory, options.env.TF_DATA_DIR || ".terraform");
  const tree = loadModuleTree(directory, dataDirectory, cache);
  const selected = join(dataDirectory, "environment");
  const workspace = options.env.TF_WORKSPACE || (statOf(selected) && readSource(selected).text.trim()) || "default";
  const inputs = new Map([...given, ...readInputs(tree.config, options)]);
  return new ModuleInstance(
    evaluation,
    { surroundings: evaluation.tracking(disk.surroundings()), inputs, workspace },
    tree,
  );
}

/** For a root module, or for a Terragrunt unit and the module that it applies. */
export function predictApply(directory: string, host: Host, options: InputOptions, cache: ConfigCache): Apply {
  resetWork();
  const evaluation = new Evaluation();
  const unit = isUnit(directory) ? new Unit(directory, host, evaluation) : undefined;
  const moduleDirectory = unit?.moduleDirectory ?? directory;
  const disk = new Disk(moduleDirectory, host);
  const root = rootModule(moduleDirectory, disk, evaluation, options, cache, unit?.inputs);
  noteUnreadModules(root);

  const steps = [...resourcesWith(root, (block) => SOURCES.some(([has]) => has(block)))].flatMap((resource) =>
    SOURCES.flatMap(([has, stepsOf]) => (has(resource.block) ? stepsOf(resource, host, disk) : [])),
  );
  for (const module of modulesWith(root, ({ config }) => [...config.providers.values()].some(mayHavePlugin))) {
    for (const [key, block] of module.node.config.providers) steps.push(...execPluginSteps(key, block, module));
  }
  steps.push(...(unit?.steps(root) ?? []));
  // Terragrunt copies a unit's own files over those of its module.
  const copied = moduleDirectory === directory ? [] : (namesIn(directory) ?? []);
  let written: World["effects"] | undefined;
  return {
    host,
    disk,
    tree: root.node,
    evaluation,
    steps,
    writtenFiles: () => (written ??= writtenFiles(root, disk, host, [...copied, ...(unit?.generated() ?? [])])),
  };
}
