import { keywordOf } from "../../hcl/syntax.ts";
import { NULL } from "../../hcl/value.ts";
import type { Host } from "../../hosts/host.ts";
import { plainText } from "../../shell/text.ts";
import type { ResourceInstance } from "../resource-instance.ts";
import { environmentOf, optionalText, outcomesOf, type Step, textOf, wordsOf } from "./step.ts";

export function localExecSteps(resource: ResourceInstance, host: Host): Step[] {
  const { module, block: owner, address, switches } = resource;
  const defaultShell = (host.os === "windows" ? ["cmd", "/C"] : ["/bin/sh", "-c"]).map(plainText);

  return owner.body.blocks("provisioner", 1).flatMap(({ labels, body }, order): Step[] => {
    if (labels[0] !== "local-exec") return [];
    const keyword = (name: string): string | undefined => {
      const written = body.attribute(name);
      return written && keywordOf(written.expression);
    };
    const cells = ["command", "interpreter", "working_dir", "environment"].map((name) => {
      const written = body.attribute(name);
      return written && module.cellOf(name, written, resource.scope);
    });
    const [command, ...others] = cells;
    if (!command) return [];
    const invocations = outcomesOf(cells, resource).map(([text = NULL, interpreter, directory, environment]) => {
      const chosen = wordsOf(interpreter);
      return {
        argv: [...(chosen.length > 0 ? chosen : defaultShell), textOf(text)],
        defaultShell: chosen.length === 0,
        workingDirectory: optionalText(directory),
        environment: environmentOf(environment),
      };
    });
    return [
      {
        kind: "local-exec",
        address,
        module,
        owner,
        order,
        phase: keyword("when") === "destroy" ? "destroy" : "create",
        tolerated: keyword("on_failure") === "continue",
        cells: [command, ...others.filter((cell) => cell !== undefined)],
        switches,
        invocations,
      },
    ];
  });
}
