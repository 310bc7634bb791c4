import { EvaluationError } from "./errors.ts";
import { derived, freshIdentity } from "./identity.ts";
import { spend } from "./limits.ts";
import { holdsChoice, inherit } from "./marks.ts";
import { setOf } from "./order.ts";
import { toStringValue } from "./primitives.ts";
import { TextBuilder } from "./text-builder.ts";
import { type ChoiceValue, type Part, type UnknownValue, unknown, type Value } from "./value.ts";

/** The most outcomes that one operation is worked out for. */
const MAX_OUTCOMES = 16;
/** Up to here, every combination of choices is a variant. */
const MAX_COMBINATIONS = 16;
const MAX_VARIANTS = 64;

/** The value, or the error that the engines would give too. */
export function attempt(compute: () => Value): Value | EvaluationError {
  try {
    return compute();
  } catch (error) {
    if (error instanceof EvaluationError) return error;
    throw error;
  }
}

const failures = new WeakSet<Value>();

/** Whether this branch of a choice stands for an error. */
export const isFailure = (value: Value): boolean => failures.has(value);

/** A branch that may never be taken is no error yet: it is unknown. */
export function asBranch(outcome: Value | EvaluationError): Value {
  if (!(outcome instanceof EvaluationError)) return outcome;
  const failure = unknown(`a branch that may not be taken has an error (${outcome.message.replace(/\.$/, "")})`);
  failures.add(failure);
  return failure;
}

/** What a choice is tied to. */
const subjectOf = ({ condition }: ChoiceValue): string | UnknownValue => condition.identity ?? condition;

function assume(value: Value, subject: string | UnknownValue, holds: boolean): Value {
  if (value.kind !== "choice" || subjectOf(value) !== subject) return value;
  return inherit(holds ? value.whenTrue : value.whenFalse, value.sensitive || value.condition.sensitive);
}

/** A choice, or something simpler where the branches allow it. */
export function choose(condition: UnknownValue, ifTrue: Value, ifFalse: Value): Value {
  const identity = condition.identity ?? freshIdentity();
  const whenTrue = assume(ifTrue, identity, true);
  const whenFalse = assume(ifFalse, identity, false);
  const { sensitive } = condition;
  if (whenTrue === whenFalse) return inherit(whenTrue, sensitive);
  if ((whenTrue.kind === "bool" || whenTrue.kind === "number") && whenFalse.kind === whenTrue.kind) {
    if (whenTrue.value === whenFalse.value) return inherit(whenTrue, sensitive || whenFalse.sensitive);
  }
  const tied = condition.identity === undefined ? { ...condition, identity } : condition;
  return inherit<Value>({ kind: "choice", condition: tied, whenTrue, whenFalse }, sensitive);
}

type Decisions = Map<string | UnknownValue, boolean>;

function decide(value: Value, decisions: Decisions): Value {
  let current = value;
  while (current.kind === "choice") {
    const subject = subjectOf(current);
    const holds = decisions.get(subject);
    if (holds === undefined) break;
    current = assume(current, subject, holds);
  }
  return current;
}

/** Folds the tree of outcomes that the operands' own choices make. */
function foldOutcomes<T>(
  operands: readonly Value[],
  decisions: Decisions,
  leaf: (operands: readonly Value[]) => T,
  fork: (choice: ChoiceValue, whenTrue: () => T, whenFalse: () => T) => T,
): T {
  spend(operands.length);
  const decided = operands.map((operand) => decide(operand, decisions));
  const choice = decided.find((operand) => operand.kind === "choice");
  if (!choice) return leaf(decided);
  const side = (holds: boolean) => (): T => {
    decisions.set(subjectOf(choice), holds);
    const result = foldOutcomes(decided, decisions, leaf, fork);
    decisions.delete(subjectOf(choice));
    return result;
  };
  return fork(choice, side(true), side(false));
}

function hasFewOutcomes(operands: readonly Value[]): boolean {
  let outcomes = 1;
  return foldOutcomes(
    operands,
    new Map(),
    () => true,
    (_, whenTrue, whenFalse) => ++outcomes <= MAX_OUTCOMES && whenTrue() && whenFalse(),
  );
}

/**
 * Applies an operation to each outcome of the operands that are choices, so that it never sees one. With too many
 * outcomes it sees unknowns in their place. It throws only if every outcome fails.
 */
export function distribute<const Operands extends readonly Value[]>(
  operands: Operands,
  operation: (operands: { readonly [Index in keyof Operands]: Value }) => Value,
): Value {
  if (!operands.some(({ kind }) => kind === "choice")) return operation(operands);
  const apply = operation as (operands: readonly Value[]) => Value;
  if (!hasFewOutcomes(operands)) {
    return apply(operands.map((operand) => (operand.kind === "choice" ? derived("any", [operand]) : operand)));
  }
  const outcome = foldOutcomes<Value | EvaluationError>(
    operands,
    new Map(),
    (decided) => attempt(() => apply(decided)),
    (choice, ifTrue, ifFalse) => {
      const [whenTrue, whenFalse] = [ifTrue(), ifFalse()];
      if (whenTrue instanceof EvaluationError && whenFalse instanceof EvaluationError) return whenTrue;
      return choose(choice.condition, asBranch(whenTrue), asBranch(whenFalse));
    },
  );
  if (outcome instanceof EvaluationError) throw outcome;
  return outcome;
}

/** Resolves every choice. A subject met for the first time is decided by `pick`, and added to `decisions`. */
function resolve(root: Value, decisions: Decisions, pick: (subject: string | UnknownValue) => boolean): Value {
  const resolved = new Map<Value, Value>();
  const visit = (value: Value): Value => {
    spend(1);
    if (!holdsChoice(value)) return value;
    const result = resolved.get(value) ?? rebuild(value);
    resolved.set(value, result);
    return result;
  };
  const rebuild = (value: Value): Value => {
    switch (value.kind) {
      case "choice": {
        const subject = subjectOf(value);
        const holds = decisions.get(subject) ?? pick(subject);
        decisions.set(subject, holds);
        return visit(assume(value, subject, holds));
      }
      case "string":
        return inherit(resolveParts(value.parts, visit), value.sensitive);
      case "list": {
        const items = value.items.map(visit);
        return value.flavor === "set" ? inherit(setOf(items), value.sensitive) : { ...value, items };
      }
      case "object":
        return { ...value, entries: new Map([...value.entries].map(([key, item]) => [key, visit(item)])) };
      default:
        return value;
    }
  };
  return visit(root);
}

function resolveParts(parts: readonly Part[], visit: (value: Value) => Value): Value {
  const builder = new TextBuilder();
  for (const part of parts) {
    if (part.kind === "choice") builder.append(toStringValue(visit(part)));
    else builder.add(part);
  }
  return builder.build();
}

/**
 * The value with its choices resolved, alike wherever their conditions are one. It gives every combination where they
 * are few, and otherwise enough of them to take each branch once.
 */
export function variants(value: Value): readonly Value[] {
  if (!holdsChoice(value)) return [value];
  return allCombinations(value) ?? coveringCombinations(value);
}

function allCombinations(value: Value): Value[] | undefined {
  const found: Value[] = [];
  const pending: Decisions[] = [new Map()];
  for (let decisions = pending.pop(); decisions; decisions = pending.pop()) {
    const made = decisions;
    found.push(
      resolve(value, made, (subject) => {
        if (pending.length <= MAX_COMBINATIONS) pending.push(new Map(made).set(subject, false));
        return true;
      }),
    );
    if (found.length + pending.length > MAX_COMBINATIONS) return undefined;
  }
  return found;
}

/** For each branch of each choice, the decisions that lead to it. */
function routesIn(root: Value): Decisions[] {
  const routes: Decisions[] = [];
  const seen = new Set<Value | Part>();
  const visit = (value: Value | Part, route: Decisions): void => {
    if (value.kind === "text" || seen.has(value) || !holdsChoice(value)) return;
    seen.add(value);
    if (value.kind === "choice") {
      const subject = subjectOf(value);
      for (const holds of route.has(subject) ? [route.get(subject) === true] : [true, false]) {
        spend(route.size);
        const longer = new Map(route).set(subject, holds);
        routes.push(longer);
        visit(holds ? value.whenTrue : value.whenFalse, longer);
      }
    } else if (value.kind === "string") for (const part of value.parts) visit(part, route);
    else if (value.kind === "list") for (const item of value.items) visit(item, route);
    else if (value.kind === "object") for (const item of value.entries.values()) visit(item, route);
  };
  visit(root, new Map());
  return routes;
}

function coveringCombinations(value: Value): Value[] {
  const plans: Decisions[] = [];
  for (const route of routesIn(value)) {
    spend(route.size + plans.length);
    const steps = [...route];
    const plan = plans.find((made) => steps.every(([subject, holds]) => made.get(subject) !== !holds));
    if (plan) for (const [subject, holds] of steps) plan.set(subject, holds);
    else if (plans.length < MAX_VARIANTS) plans.push(route);
  }
  return plans.map((plan) => resolve(value, plan, () => true));
}
