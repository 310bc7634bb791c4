import type { Block } from "../../hcl/syntax.ts";
import type { Apply } from "../../project/project.ts";
import type { Step } from "../../project/steps/step.ts";
import type { EarlierEffects, FiledEffect } from "../../shell/world.ts";
import { type Diagnosis, diagnose } from "./diagnose.ts";

/** A step, standing for all the instances that run the very same text. */
export interface Surveyed {
  readonly step: Step;
  readonly addresses: string[];
  /** One for each of the step's invocations. */
  diagnoses: readonly Diagnosis[];
}

function groupAlike(steps: readonly Step[]): Surveyed[] {
  const groups = new Map<Block, Map<string, Surveyed>>();
  for (const step of steps) {
    const texts = step.invocations.map(({ argv, workingDirectory, environment }) => [
      [...argv, workingDirectory, step.plugin?.apiVersion].map((word) => word?.text),
      [...environment].map(([name, { text }]) => [name, text]),
    ]);
    const signature = JSON.stringify([step.order, step.module.node.path, texts]);
    const alike = groups.get(step.owner) ?? new Map<string, Surveyed>();
    const group = alike.get(signature) ?? { step, addresses: [], diagnoses: [] };
    group.addresses.push(step.address);
    groups.set(step.owner, alike.set(signature, group));
  }
  return [...groups.values()].flatMap((alike) => [...alike.values()]);
}

function namesInDependsOn({ body }: Block, other: Block): boolean {
  const span = body.attribute("depends_on")?.span;
  const names: readonly string[] = span?.source.text.slice(span.start, span.end).match(/[\w.-]+/g) ?? [];
  return names.includes(other.labels.join("."));
}

/** Without the engine's graph, any other step may come first unless it plainly comes after. */
function mayPrecede(other: Step, step: Step): boolean {
  if (other.phase === "destroy" && step.phase !== "destroy") return false;
  if (other.owner === step.owner && other.module === step.module)
    return other.phase === step.phase ? other.order < step.order : true;
  if (other.owner === step.owner && other.module.node === step.module.node) return other.order < step.order;
  return step.phase === "destroy" || other.module !== step.module || !namesInDependsOn(other.owner, step.owner);
}

/** What all steps do, by filing key. Instances of one step that do the same are kept once. */
function indexEffects(surveyed: readonly Surveyed[]): Map<string, { step: Step; filed: FiledEffect }[]> {
  const index = new Map<string, { step: Step; filed: FiledEffect }[]>();
  const seen = new Set<string>();
  for (const { step, diagnoses } of surveyed) {
    for (const [key, effects] of diagnoses.flatMap((diagnosis) => [...diagnosis.effects])) {
      for (const filed of effects) {
        const identity = `${step.address.replace(/\[.*?\]/g, "")} ${step.order} ${filed.effect.kind} ${filed.subject}`;
        if (seen.has(identity)) continue;
        seen.add(identity);
        if (!index.has(key)) index.set(key, []);
        index.get(key)?.push({ step, filed });
      }
    }
  }
  return index;
}

/** Follows every step alone, and then once more those that another step's work could change. */
export function survey(apply: Apply): Surveyed[] {
  const { host, disk } = apply;
  const surveyed = groupAlike(apply.steps);
  const follow = (step: Step, earlier: EarlierEffects): Diagnosis[] =>
    step.invocations.map((invocation) => diagnose(invocation, { step, host, disk }, earlier));
  const written = (key: string): readonly FiledEffect[] => apply.writtenFiles().get(key) ?? [];

  const consulted = surveyed.map((group) => {
    const keys = new Set<string>();
    group.diagnoses = follow(group.step, (key) => {
      keys.add(key);
      return written(key);
    });
    return keys;
  });
  const index = indexEffects(surveyed);
  surveyed.forEach((group, position) => {
    const { step, diagnoses } = group;
    const byOthers = (key: string): FiledEffect[] =>
      (index.get(key) ?? []).flatMap((by) => (mayPrecede(by.step, step) ? by.filed : []));
    const unsettled = diagnoses.some(({ verdicts, unchecked }) => verdicts.length + unchecked.length > 0);
    if (unsettled && [...(consulted[position] ?? [])].some((key) => byOthers(key).length > 0)) {
      group.diagnoses = follow(step, (key) => [...written(key), ...byOthers(key)]);
    }
  });
  return surveyed;
}
