import type { ResourceInstance } from "../resource-instance.ts";
import { optionalText, outcomesOf, type Step, wordsOf } from "./step.ts";

export function externalSteps(resource: ResourceInstance): Step[] {
  const { module, block: owner, address, switches } = resource;
  const program = resource.argument("program");
  const directory = resource.argument("working_dir");
  if (!program) return [];
  const invocations = outcomesOf([program, directory], resource).map(([words, folder]) => ({
    // The provider drops empty elements.
    argv: wordsOf(words).filter(({ text }) => text !== ""),
    workingDirectory: optionalText(folder),
    environment: new Map(),
    exchangesJson: true,
  }));
  const cells: Step["cells"] = directory ? [program, directory] : [program];
  return [
    {
      kind: "external",
      address,
      module,
      owner,
      order: 0,
      phase: "plan",
      tolerated: false,
      cells,
      switches,
      invocations,
    },
  ];
}
