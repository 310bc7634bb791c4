import { holdsSensitive } from "../marks.ts";
import type { ChoiceValue, OpenValue, UnknownValue } from "../value.ts";

export type Obstacle = UnknownValue | ChoiceValue | OpenValue;

/** Thrown when the result depends on something that is not known. It is common, so it has no stack trace. */
export class Undecided {
  readonly obstacle: Obstacle;

  constructor(obstacle: Obstacle) {
    this.obstacle = obstacle;
  }
}

/** Thrown where the engines would refuse the call. */
export class Refusal {
  readonly problem: string;
  /** What was given. It is left out of the message when it may be sensitive, so `problem` holds no user text. */
  readonly given: string | undefined;

  constructor(problem: string, given?: string) {
    this.problem = problem;
    this.given = given;
  }
}

/** For a result that cannot be worked out here although the arguments are known. */
export const beyondReach = (reason: string): Undecided => new Undecided({ kind: "unknown", reason });

export function reasonOf(obstacle: Obstacle): string {
  if (obstacle.kind === "open") return `${obstacle.name} is not wholly known`;
  return obstacle.kind === "choice" ? obstacle.condition.reason : obstacle.reason;
}

/** Stands for something computed from the obstacle, so it has the reason and the mark but not the identity. */
export const unknownFrom = (obstacle: Obstacle): UnknownValue => ({
  kind: "unknown",
  reason: reasonOf(obstacle),
  sensitive: holdsSensitive(obstacle) || undefined,
});
