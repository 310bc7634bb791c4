// An operation's fields as the attributes of a resource, of a data source and of the provider block.
import { type Field, type FieldType, snakeCase } from "../../operations/fields.ts";
import type { Attribute, Attributes, Type } from "../protocol/schema.ts";

type Entry = [name: string, attribute: Attribute];

/** A field's names in Terraform. The last two exist only if it has a write-only form. */
export function namesOf({ name }: Field): { plain: string; writeOnly: string; version: string } {
  const plain = snakeCase(name);
  return { plain, writeOnly: `${plain}_wo`, version: `${plain}_wo_version` };
}

/** The fields of an object, or of the objects in a list or map. */
export function fieldsWithin(type: FieldType): readonly Field[] {
  if ("of" in type) return fieldsWithin(type.of);
  return type.kind === "object" ? type.fields : [];
}

export function resourceArguments(fields: readonly Field[]): Attributes {
  return Object.fromEntries(
    fields.flatMap((field) => {
      const plain = argument(field, resourceArguments, field.required && !field.writeOnly);
      return [...(field.credential ? [] : [plain]), ...(field.writeOnly ? writeOnlyForm(field) : [])];
    }),
  );
}

/** The engine allows a data source no write-only attribute. */
export function dataSourceArguments(fields: readonly Field[]): Attributes {
  const kept = fields.filter((field) => !field.credential && !field.resourceOnly);
  return Object.fromEntries(kept.map((field) => argument(field, dataSourceArguments, field.required)));
}

/** The credentials among the fields of all operations, each at its own path. */
export function providerArguments(fields: readonly Field[]): Attributes {
  const entries = [...new Set(fields.map(({ name }) => name))].flatMap((name): Entry[] => {
    const namesakes = fields.filter((field) => field.name === name);
    const credential = namesakes.find((field) => field.credential);
    if (credential) return [argument(credential, dataSourceArguments, false)];
    const attributes = providerArguments(namesakes.flatMap((field) => fieldsWithin(field.type)));
    if (Object.keys(attributes).length === 0) return [];
    const description = `The credentials for every resource's \`${snakeCase(name)}\`.`;
    return [[snakeCase(name), { type: { kind: "object", attributes }, description, presence: "optional" }]];
  });
  return Object.fromEntries(entries);
}

export function results(fields: readonly Field[]): Attributes {
  return Object.fromEntries(
    fields.map((field): Entry => {
      const [name, attribute] = argument(field, results, false);
      return [name, { ...attribute, presence: "computed" }];
    }),
  );
}

/** One set of attributes out of several. A name that stands twice is a fault in the operation's definition. */
export function joined(...groups: Attributes[]): Attributes {
  const names = groups.flatMap((group) => Object.keys(group));
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice !== undefined) throw new Error(`two attributes are called ${twice}`);
  return Object.assign({}, ...groups);
}

type Nested = (fields: readonly Field[]) => Attributes;

function argument(field: Field, nested: Nested, required: boolean): Entry {
  const attribute: Attribute = {
    type: typeOf(field.type, nested),
    description: describe(field),
    presence: required ? "required" : "optional",
    sensitive: field.secret,
  };
  return [namesOf(field).plain, attribute];
}

function writeOnlyForm(field: Field): Entry[] {
  const { plain, writeOnly, version } = namesOf(field);
  const [, attribute] = argument(field, resourceArguments, false);
  const description = field.credential
    ? `${attribute.description} It is used in place of the provider block's credentials, except at refresh and destroy.`
    : `As \`${plain}\`, but kept out of plan and state.`;
  const versionDescription =
    field.rerun === false
      ? `A note of which \`${writeOnly}\` is in use. Changing it runs nothing again.`
      : `Required with \`${writeOnly}\`, whose changes the engine does not see. Change it to apply a new value.`;
  return [
    [writeOnly, { ...attribute, description, sensitive: true, writeOnly: true }],
    [version, { type: { kind: "string" }, description: versionDescription, presence: "optional" }],
  ];
}

function typeOf(type: FieldType, nested: Nested): Type {
  if (type.kind === "object") return { kind: "object", attributes: nested(type.fields) };
  if ("of" in type) return { kind: type.kind, element: typeOf(type.of, nested) };
  return { kind: type.kind === "boolean" ? "bool" : type.kind };
}

function describe({ description, type, default: fallback }: Field): string {
  const choices = type.kind === "string" ? type.choices?.map((choice) => `\`${choice}\``) : undefined;
  return [
    description.replace(/`[a-z]+(?:[A-Z][a-z]+)+`/g, (name) => snakeCase(name)),
    choices && `One of ${choices.join(", ")}.`,
    fallback !== undefined && typeof fallback !== "object" && `Default: \`${fallback}\`.`,
  ]
    .filter(Boolean)
    .join(" ");
}
