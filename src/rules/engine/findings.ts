import type { Span } from "../../hcl/source.ts";
import type { Apply } from "../../project/project.ts";
import { spanOf } from "../../shell/text.ts";
import { rules } from "../index.ts";
import type { Scene } from "../rule.ts";
import { consequenceOf } from "./consequence.ts";
import type { Verdict } from "./diagnose.ts";
import { type Hop, leversOf, provenanceOf } from "./provenance.ts";
import type { Surveyed } from "./survey.ts";

export interface Finding {
  readonly rule: string;
  readonly severity: "error" | "warning";
  readonly span: Span;
  /** Of every instance with this fault. */
  readonly addresses: readonly string[];
  readonly host: string;
  readonly message: string;
  readonly consequence: string;
  readonly help: string;
  /** For a fault in a called module, the inputs that change the step or turn it off. */
  readonly levers: string;
  readonly trail: readonly Hop[];
}

const isCertain = ({ impact, occurrence }: Verdict): boolean =>
  impact.kind !== "possible" && impact.kind !== "hidden" && !occurrence.fault.doubtful;

function stepVerdicts(scene: Scene): Verdict[] {
  return rules.flatMap((rule): Verdict[] => {
    const problem = rule.inspectStep?.(scene);
    if (!problem) return [];
    const place = { span: spanOf(problem.at), callers: [] };
    const occurrence = {
      fault: { ...problem, rule: rule.name },
      place,
      probe: false,
      tested: false,
      recovered: false,
      fatal: true,
    };
    return [{ occurrence, impact: { kind: "stops" } }];
  });
}

export function findingsOf({ step, addresses, diagnoses }: Surveyed, { host, disk }: Apply): Finding[] {
  // Where an unknown condition chooses between commands, the step is only certain to fail if each of them does.
  const doomed = diagnoses.every(({ verdicts }) => verdicts.some(isCertain));
  const toFinding = (verdict: Verdict, always: boolean): Finding => {
    const { fault, place } = verdict.occurrence;
    const { site, trail, route } = provenanceOf(place, step);
    const condition = always ? "" : "A condition that is not known before the apply decides whether this runs. ";
    return {
      rule: fault.rule,
      severity: always && isCertain(verdict) && !step.tolerated ? "error" : "warning",
      span: site,
      addresses,
      host: host.name,
      message: fault.message,
      consequence: condition + consequenceOf(verdict, step),
      help: fault.help,
      levers: leversOf(step, route),
      trail,
    };
  };
  return [
    ...stepVerdicts({ step, host, disk }).map((verdict) => toFinding(verdict, true)),
    ...diagnoses.flatMap(({ verdicts }) =>
      verdicts.map((verdict) => toFinding(verdict, doomed || diagnoses.length === 1)),
    ),
  ];
}
