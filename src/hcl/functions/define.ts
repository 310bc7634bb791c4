import { choose } from "../branching.ts";
import type { Builtin, Call } from "../call.ts";
import { equals } from "../equality.ts";
import { EvaluationError, HclError } from "../errors.ts";
import { derived } from "../identity.ts";
import { checkTextLength, spend } from "../limits.ts";
import { holdsSensitive, inherit } from "../marks.ts";
import { bool, number, string, type Value } from "../value.ts";
import { assume } from "./assume.ts";
import { Refusal, reasonOf, Undecided } from "./outcome.ts";

/** How many unknown conditions inside the arguments one call follows both ways. */
export const MAX_CONDITIONS = 5;

export interface Parameter<T> {
  readonly read: (value: Value, call: Call) => T;
  /**
   * When the argument makes the result sensitive:
   * - deep: if anything in it is.
   * - outer: if it is as a whole. The marks of its items travel with them.
   * - carried: if anything in it is, and no mark reached the result.
   * - own: never; the function passes the marks on itself.
   */
  readonly marks: "deep" | "outer" | "carried" | "own";
  /** Takes all the remaining arguments, and gives an array. */
  readonly count?: { readonly min: number; readonly max: number };
}

export function rest<T>(parameter: Parameter<T>, min = 0, max = Number.POSITIVE_INFINITY): Parameter<T[]> {
  return { marks: parameter.marks, read: (value, call) => [parameter.read(value, call)], count: { min, max } };
}

/** A plain result is computed from all of the arguments, and so is sensitive if any of them is. */
type Result = Value | string | number | boolean;

export type Table = Readonly<Record<string, Builtin>>;

/** Makes a function that checks and reads its arguments, and deals with the unknown and the sensitive among them. */
export function define<const Args extends readonly unknown[]>(
  parameters: { readonly [Index in keyof Args]: Parameter<Args[Index]> },
  compute: (...args: [...Args, Call]) => Result,
): Builtin {
  const all: readonly Parameter<unknown>[] = parameters;
  const last = all.at(-1);
  const fixed = last?.count ? all.length - 1 : all.length;
  const marksAt = (index: number): Parameter<unknown>["marks"] | undefined => (all[index] ?? last)?.marks;

  function checkCount(given: number): void {
    const min = fixed + (last?.count?.min ?? 0);
    const max = fixed + (last?.count?.max ?? 0);
    if (given >= min && given <= max) return;
    const wanted = min === max ? `${min}` : Number.isFinite(max) ? `${min} to ${max}` : `at least ${min}`;
    throw new Refusal(`the number of arguments must be ${wanted}, not ${given}`);
  }

  /** Every argument is read before giving up on an unknown one, since a later one may be wrong for certain. */
  function read(args: readonly Value[], call: Call): Args {
    let undecided: Undecided | undefined;
    const values = args.map((value, index) => {
      try {
        return (all[index] ?? last)?.read(value, call);
      } catch (error) {
        if (error instanceof Refusal) throw new Refusal(`argument ${index + 1}: ${error.problem}`, error.given);
        if (error instanceof EvaluationError) throw new Refusal(`argument ${index + 1}: ${error.message}`);
        if (!(error instanceof Undecided)) throw error;
        if (!undecided || error.obstacle.kind !== "choice") undecided = error;
        return undefined;
      }
    });
    if (undecided) throw undecided;
    return (last?.count ? [...values.slice(0, fixed), values.slice(fixed).flat()] : values) as unknown as Args;
  }

  function run(args: readonly Value[], call: Call): Value {
    const result = compute(...read(args, call), call);
    if (typeof result !== "object") return inherit(fromPlain(result, call), args.some(holdsSensitive));
    if (result.kind === "list") spend(result.items.length >> 4);
    const taints = (value: Value, index: number): boolean => {
      const marks = marksAt(index);
      if (marks === "own" || marks === "outer") return marks === "outer" && value.sensitive === true;
      return holdsSensitive(value) && (marks === "deep" || !holdsSensitive(result));
    };
    return inherit(identified(result, args, call), args.some(taints));
  }

  function explore(args: readonly Value[], call: Call, depth: number): Value {
    try {
      return run(args, call);
    } catch (error) {
      if (!(error instanceof Undecided) || error.obstacle.kind !== "choice" || depth === MAX_CONDITIONS) throw error;
      const { condition } = error.obstacle;
      const branch = (outcome: boolean): Value => explore(assume(args, condition, outcome), call, depth + 1);
      try {
        const [whenTrue, whenFalse] = [branch(true), branch(false)];
        if (!equals(whenTrue, whenFalse)) return choose(condition, whenTrue, whenFalse);
        return inherit(whenTrue, holdsSensitive(whenFalse));
      } catch (inner) {
        // A failure in a branch that may never be taken is no certain failure.
        throw inner instanceof Refusal || inner instanceof EvaluationError ? error : inner;
      }
    }
  }

  return (args, call) => {
    try {
      checkCount(args.length);
      return explore(args, call, 0);
    } catch (error) {
      if (error instanceof Undecided) return { ...derived(call.name, args), reason: reasonOf(error.obstacle) };
      if (error instanceof Refusal) throw refusalError(error, call, args.some(holdsSensitive));
      if (error instanceof HclError) {
        // An error from a file or a template may quote the path or the text, and point into it.
        if (args.some((value, index) => marksAt(index) === "deep" && holdsSensitive(value))) {
          error.message = `The call to ${call.name} fails, and the details would show a sensitive value.`;
          error.span = call.span;
        }
        error.span ??= call.span;
      }
      throw error;
    }
  };
}

/** Gives the new unknowns in a string an identity, so that the same call made twice gives the same value. */
function identified(result: Value, args: readonly Value[], call: Call): Value {
  if (result.kind !== "string" || result.parts.every((part) => part.kind !== "unknown")) return result;
  const { identity } = derived(call.name, args);
  if (identity === undefined) return result;
  const parts = result.parts.map((part, index) =>
    part.kind === "unknown" && part.identity === undefined ? { ...part, identity: `${identity}@${index}` } : part,
  );
  return { ...result, parts };
}

function fromPlain(result: string | number | boolean, call: Call): Value {
  if (typeof result === "boolean") return bool(result);
  if (typeof result === "number") {
    if (Number.isNaN(result)) throw new Refusal("the result is not a number");
    return number(result);
  }
  checkTextLength(result.length);
  spend(result.length >> 5);
  return string(result.normalize(), call.span);
}

function refusalError({ problem, given }: Refusal, call: Call, sensitive: boolean): EvaluationError {
  const detail = given === undefined || sensitive ? "" : `: ${JSON.stringify(given.slice(0, 200))}`;
  return new EvaluationError(`In ${call.name}, ${problem.replace(/\.$/, "")}${detail}.`, call.span);
}
