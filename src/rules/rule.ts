import type { Host } from "../hosts/host.ts";
import type { Disk } from "../project/disk.ts";
import type { Step } from "../project/steps/step.ts";
import type { Event, Fault } from "../shell/events.ts";
import type { Text } from "../shell/text.ts";

export interface Scene {
  readonly step: Step;
  readonly host: Host;
  readonly disk: Disk;
}

export interface Problem extends Fault {
  /** What is wrong, without the host's name, so that hosts with the same fault can share a report. */
  readonly message: string;
  /** The way out. */
  readonly help: string;
  /** It depends on something that a check cannot see, so it is never more than a warning. */
  readonly doubtful?: boolean;
  /** The program that the host lacks, if that is the fault. */
  readonly program?: string;
}

export interface Rule {
  readonly name: string;
  readonly summary: string;
  /** What `slipway explain` prints. */
  readonly explanation: string;
  /** Sees each thing that happens as a step is followed. The first rule to object owns the fault. */
  inspect(event: Event, scene: Scene): Problem | undefined;
  /** Sees the step itself, for a fault that stops it before anything starts. */
  inspectStep?(scene: Scene): (Problem & { readonly at: Text }) | undefined;
}
