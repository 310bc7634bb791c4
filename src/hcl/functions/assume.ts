import { spend } from "../limits.ts";
import { holdsChoice, inherit } from "../marks.ts";
import { setOf } from "../order.ts";
import type { Part, UnknownValue, Value } from "../value.ts";
import { partsOf } from "./parts.ts";

/** The values as they are if the condition has the given outcome. */
export function assume(values: readonly Value[], condition: UnknownValue, outcome: boolean): Value[] {
  const done = new Map<Value, Value>();

  function visit(value: Value): Value {
    spend(1);
    if (!holdsChoice(value)) return value;
    const result = done.get(value) ?? rebuild(value);
    done.set(value, result);
    return result;
  }

  function rebuild(value: Value): Value {
    switch (value.kind) {
      case "string":
        return { ...value, parts: value.parts.flatMap<Part>((p) => (p.kind === "choice" ? partsOf(visit(p)) : p)) };
      case "list":
        return value.flavor === "set"
          ? inherit(setOf(value.items.map(visit)), value.sensitive)
          : { ...value, items: value.items.map(visit) };
      case "object":
        return { ...value, entries: new Map([...value.entries].map(([key, entry]) => [key, visit(entry)])) };
      case "choice": {
        const { identity } = value.condition;
        if (value.condition !== condition && (identity === undefined || identity !== condition.identity)) {
          return { ...value, whenTrue: visit(value.whenTrue), whenFalse: visit(value.whenFalse) };
        }
        const branch = visit(outcome ? value.whenTrue : value.whenFalse);
        return inherit(branch, value.sensitive || value.condition.sensitive);
      }
      default:
        return value;
    }
  }

  return values.map(visit);
}
