// A command may print a secret that it was given. The engine would then put it into state, or show it in an error.
import type { Field } from "../../operations/fields.ts";
import type { Value, Values } from "../protocol/values.ts";
import { namesOf } from "./attributes.ts";
import { objectsIn } from "./translate.ts";

export function writeOnlyValues(fields: readonly Field[], config: Values): string[] {
  return valuesNamed(fields, config, (field) => namesOf(field).writeOnly);
}

/** The values that are in state, but which the engine does not show. */
export function sensitiveValues(fields: readonly Field[], config: Values): string[] {
  return valuesNamed(fields, config, (field) => (field.secret ? namesOf(field).plain : undefined));
}

function valuesNamed(fields: readonly Field[], config: Values, name: (field: Field) => string | undefined): string[] {
  return [...objectsIn(fields, config)].flatMap(({ fields, values }) =>
    fields.flatMap((field) => stringsIn(values[name(field) ?? ""] ?? null)),
  );
}

function stringsIn(value: Value): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}
