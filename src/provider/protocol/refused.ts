import type { Diagnostic } from "./provider.ts";
import type { Schema, Type } from "./schema.ts";
import { isList, isValues, type Value, type Values } from "./values.ts";

/** An error for each refused attribute that `config` sets, even to a value that is not known yet. */
export function refusedAttributes({ attributes }: Schema, config: Values): Diagnostic[] {
  return Object.entries(attributes).flatMap(([attribute, { type }]) =>
    [...refusedIn(type, config[attribute] ?? null, attribute)].map(([path, reason]) => ({
      severity: "error",
      summary: `Misplaced ${path}`,
      detail: reason,
      attribute,
    })),
  );
}

function* refusedIn(type: Type, value: Value, path: string): Generator<[path: string, reason: string]> {
  if (type.kind === "object" && isValues(value)) {
    for (const [name, attribute] of Object.entries(type.attributes)) {
      const inner = value[name] ?? null;
      if (attribute.refused && inner !== null) yield [`${path}.${name}`, attribute.description];
      else yield* refusedIn(attribute.type, inner, `${path}.${name}`);
    }
  } else if ("element" in type && (isList(value) || isValues(value))) {
    for (const [key, item] of isList(value) ? value.entries() : Object.entries(value)) {
      yield* refusedIn(type.element, item, `${path}[${JSON.stringify(key)}]`);
    }
  }
}
