// The terms in which the specs are written down, and the walk that holds a config to one.
import { didYouMean } from "../support/suggest.ts";
import { type Path, type Problem, problemAt, unknownText } from "./config.ts";
import type { Rule, Verdict } from "./values.ts";

export type Members = Readonly<Record<string, unknown>>;

interface ObjectShape {
  readonly kind: "object";
  readonly members: Readonly<Record<string, Shape>>;
  readonly rule?: Rule<Members>;
  /** Keys that belong to the other major spec or to Butane, each with what to say. */
  readonly foreign?: Readonly<Record<string, string>>;
}

export type Shape = { readonly since?: number; readonly required?: true; readonly hint?: string } & (
  | { readonly kind: "string"; readonly rule?: Rule<string> }
  | { readonly kind: "integer"; readonly rule?: Rule<number> }
  | { readonly kind: "boolean" }
  /** No two items may agree in `unique`: a member's name, or true for the item itself. */
  | { readonly kind: "list"; readonly of: Shape; readonly unique?: string | true }
  | ObjectShape
);

export const flag: Shape = { kind: "boolean" };
export const text = (rule?: Rule<string>): Shape => ({ kind: "string", rule });
export const integer = (rule?: Rule<number>): Shape => ({ kind: "integer", rule });
export const list = (of: Shape, unique?: string | true): Shape => ({ kind: "list", of, unique });
export const required = (shape: Shape): Shape => ({ ...shape, required: true });
export const since = (spec: number, shape: Shape): Shape => ({ ...shape, since: spec });
/** Adds to the message about a value that is missing or of the wrong type. */
export const hinted = (shape: Shape, hint: string): Shape => ({ ...shape, hint });

export function object(members: ObjectShape["members"], more: Pick<ObjectShape, "rule" | "foreign"> = {}): Shape {
  return { kind: "object", members, ...more };
}

export function isMembers(value: unknown): value is Members {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const typeNames = {
  string: "a string",
  integer: "a whole number",
  boolean: "true or false",
  list: "a list",
  object: "an object",
};

export class Walk {
  readonly problems: Problem[] = [];
  readonly #spec: number;

  constructor(spec: number) {
    this.#spec = spec;
  }

  /** The value as Ignition sees it: with keys in the spec's letter case, and without nulls or what it ignores. */
  read(shape: Shape, value: unknown, path: Path): unknown {
    if (typeof value === "string" && value.includes(unknownText)) return value;
    if (shape.kind === "object" && isMembers(value)) return this.#object(shape, value, path);
    if (shape.kind === "list" && Array.isArray(value)) {
      // Go reads null as an empty item.
      const empty = shape.of.kind === "string" ? "" : {};
      const items = value.map((item, index) => this.read(shape.of, item ?? empty, [...path, index]));
      if (shape.unique) this.#findRepeats(items, shape.unique, path);
      return items;
    }
    if (shape.kind === "string" && typeof value === "string") {
      if (value !== "" || typeof path.at(-1) === "number") this.#note(path, shape.rule?.(value, this.#spec));
    } else if (shape.kind === "integer" && typeof value === "number" && Number.isInteger(value)) {
      this.#note(path, shape.rule?.(value, this.#spec));
    } else if (shape.kind !== "boolean" || typeof value !== "boolean") {
      this.#note(path, explained(`must be ${typeNames[shape.kind]}`, shape));
    }
    return value;
  }

  #object(shape: ObjectShape, given: Members, path: Path): Members {
    const known = Object.entries(shape.members);
    const read: Record<string, unknown> = {};
    const keys = Object.keys(given).filter((key) => !key.includes(unknownText));
    for (const key of keys) {
      // Go matches keys in any letter case.
      const [name, member] = known.find(([name]) => name.toLowerCase() === key.toLowerCase()) ?? [];
      if (name === undefined || member === undefined) this.#unknownKey(shape, key, path);
      else if (member.since !== undefined && member.since > this.#spec) {
        this.#note([...path, name], { warning: `is ignored before spec ${member.since}.0: raise ignition.version` });
      } else if (given[key] !== null) read[name] = this.read(member, given[key], [...path, name]);
    }
    if (keys.length < Object.keys(given).length) return read;
    for (const [name, member] of known) {
      if (member.required && (read[name] ?? "") === "") this.#note([...path, name], explained("is required", member));
    }
    if (!Object.values(read).some(isUnknown)) this.#note(path, shape.rule?.(read, this.#spec));
    return read;
  }

  #unknownKey({ members, foreign = {} }: ObjectShape, key: string, path: Path): void {
    if (Object.hasOwn(foreign, key)) this.#note([...path, key], { warning: `is ignored: ${foreign[key]}` });
    else if (/^[A-Za-z_-]{1,30}$/.test(key)) {
      const hint = didYouMean(key, Object.keys(members));
      this.#note([...path, key], { warning: `is not a key of this spec, and is ignored${hint && `.${hint}`}` });
    } else this.#note(path, { warning: "has a key that is not of this spec, and is ignored" });
  }

  #findRepeats(items: readonly unknown[], unique: string | true, path: Path): void {
    const seen = new Map<unknown, number>();
    for (const [index, item] of items.entries()) {
      const id = unique === true ? item : isMembers(item) && item[unique];
      if (!id || isUnknown(id)) continue;
      const first = seen.get(id);
      if (first === undefined) seen.set(id, index);
      else this.#note([...path, index], `repeats ${unique === true ? "" : `the ${unique} of `}entry ${first}`);
    }
  }

  #note(path: Path, verdict: Verdict): void {
    if (typeof verdict === "string") this.problems.push(problemAt(path, verdict));
    else if (verdict) this.problems.push(problemAt(path, verdict.warning, "warning"));
  }
}

function isUnknown(value: unknown): boolean {
  return typeof value === "string" && value.includes(unknownText);
}

function explained(message: string, { hint }: Shape): string {
  return hint === undefined ? message : `${message}: ${hint}`;
}
