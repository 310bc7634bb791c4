import { attempt, select } from "../branching.ts";
import { EvaluationError } from "../errors.ts";
import { evaluate } from "../evaluate.ts";
import { spend } from "../limits.ts";
import type { Scope } from "../scope.ts";
import { type Conditional, type Expression, literalText } from "../syntax.ts";
import { unify } from "../unify.ts";
import { list, NULL, object, string, type Value } from "../value.ts";

const CONVERTED = new Map<string, Value>([
  ["tostring", string("")],
  ["tolist", list([], "list")],
  ["toset", list([], "set")],
  ["tomap", object(new Map(), "map")],
]);

const samples = new WeakMap<Expression, Value>();

/** A value of the expression's type as far as its syntax shows it, with null for any type. */
function sampleOf(expression: Expression): Value {
  switch (expression.kind) {
    case "literal":
      return expression.value;
    case "template":
      return string("");
    case "wrapped":
      return sampleOf(expression.inner);
    case "conditional": {
      const sample = sampleOf(expression.whenFalse);
      return sample.kind === "string" ? sample : sampleOf(expression.whenTrue);
    }
    case "call":
      return CONVERTED.get(expression.name) ?? NULL;
    case "tuple":
      return list(expression.items.map(sampleOf));
    case "object":
      return object(new Map(expression.entries.map(({ key, value }) => [literalText(key) ?? "", sampleOf(value)])));
    default:
      return NULL;
  }
}

/**
 * The engines convert the result to a type that fits both branches: `c ? 1 : "a"` is a string. The other branch is not
 * evaluated for that, since it could pull in the whole project.
 */
function branch(taken: Expression, other: Expression, scope: Scope): Value {
  const value = evaluate(taken, scope);
  if (value.kind === "string" || value.kind === "null") return value;
  const sample = samples.get(other) ?? sampleOf(other);
  samples.set(other, sample);
  spend(1);
  const converted = attempt(() => unify([value, sample])[0] ?? value);
  return converted instanceof EvaluationError ? value : converted;
}

export function evaluateConditional({ condition, whenTrue, whenFalse }: Conditional, scope: Scope): Value {
  return select(
    evaluate(condition, scope),
    () => branch(whenTrue, whenFalse, scope),
    () => branch(whenFalse, whenTrue, scope),
  );
}
