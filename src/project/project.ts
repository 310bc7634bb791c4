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
import { readSource, statOf } from "./read.ts";
import { execPluginSteps, mayHavePlugin } from "./steps/exec-plugin.ts";
import { externalSteps } from "./steps/external.ts";
import { localExecSteps } from "./steps/local-exec.ts";
import type { Step } from "./steps/step.ts";
import { modulesWith, resourcesWith } from "./walk.ts";
import { writtenFiles } from "./written-files.ts";

/** A root module as it is on disk, the same for every host. */
export interface Project {
  readonly tree: ModuleNode;
  readonly inputs: ReadonlyMap<string, Expression>;
  readonly workspace: string;
}

export function loadProject(directory: string, options: InputOptions, cache: ConfigCache): Project {
  const dataDirectory = resolve(directory, options.env.TF_DATA_DIR || ".terraform");
  const tree = loadModuleTree(directory, dataDirectory, cache);
  const selected = join(dataDirectory, "environment");
  const workspace = options.env.TF_WORKSPACE || (statOf(selected) && readSource(selected).text.trim()) || "default";
  return { tree, inputs: readInputs(tree.config, options), workspace };
}

/** All that an apply of a project would start on one host. */
export interface Apply {
  readonly host: Host;
  readonly disk: Disk;
  readonly evaluation: Evaluation;
  readonly steps: readonly Step[];
  writtenFiles(): World["effects"];
}

const isExternal = ({ type, labels }: Block): boolean => type !== "resource" && labels[0] === "external";

const runsSomething = (block: Block): boolean =>
  isExternal(block) || block.body.blocks("provisioner", 1).some(({ labels }) => labels[0] === "local-exec");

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

export function predictApply({ tree, inputs, workspace }: Project, host: Host): Apply {
  resetWork();
  const disk = new Disk(tree.config.directory, host);
  const evaluation = new Evaluation(disk, inputs, workspace);
  const root = new ModuleInstance(evaluation, tree);
  noteUnreadModules(root);

  const steps = [...resourcesWith(root, runsSomething)].flatMap((resource) =>
    isExternal(resource.block) ? externalSteps(resource) : localExecSteps(resource, host),
  );
  for (const module of modulesWith(root, ({ config }) => [...config.providers.values()].some(mayHavePlugin))) {
    for (const [key, block] of module.node.config.providers) steps.push(...execPluginSteps(key, block, module));
  }
  let written: World["effects"] | undefined;
  return { host, disk, evaluation, steps, writtenFiles: () => (written ??= writtenFiles(root, disk, host)) };
}
