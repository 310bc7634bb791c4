import type { Context } from "./context.ts";
import type { Field } from "./expand.ts";
import type { State } from "./state.ts";

/** A command about to run, with its words expanded. */
export interface Call {
  readonly name: Field;
  readonly args: readonly Field[];
  readonly state: State;
  readonly context: Context;
}

export type Behaviour = (call: Call) => State | undefined;

export const flagsOf = (args: readonly Field[]): string =>
  args.flatMap(({ text }) => (/^-[^-]/.test(text) ? text.slice(1) : [])).join("");

export const operandsOf = (args: readonly Field[]): Field[] => args.filter(({ text }) => !/^-./.test(text));
