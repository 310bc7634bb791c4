import type { CommandArgument, Word } from "unbash";
import { type Context, uses } from "./context.ts";
import type { FeatureName } from "./dialects.ts";
import { expandWords } from "./expand.ts";
import { runAssignment } from "./simple-command.ts";
import { assign, finish, OK, type State } from "./state.ts";
import { HOLE, isKnown } from "./text.ts";

const ATTRIBUTES: readonly [RegExp, FeatureName][] = [
  [/A/, "associativeArray"],
  [/[lu]/, "caseAttribute"],
  [/g/, "globalAttribute"],
  [/n/, "nameReference"],
];

function featuresOf(builtin: string, flags: string): FeatureName[] {
  if (builtin === "export") return flags.includes("f") ? ["exportFunction"] : [];
  if (builtin === "readonly") return [];
  const attributes = ATTRIBUTES.filter(([letter]) => letter.test(flags)).map(([, feature]) => feature);
  if (builtin !== "local") return [...attributes, "declare"];
  return flags === "" ? [] : [...attributes, "localOption"];
}

/** `export`, `local`, `readonly`, `declare` and `typeset`. */
export function declare(builtin: Word, args: readonly CommandArgument[], state: State, outer: Context): State {
  const flags = args.flatMap(({ text }) => (text.startsWith("-") ? text.slice(1) : [])).join("");
  for (const feature of featuresOf(builtin.value, flags)) {
    const lacking = uses(feature, builtin, state, outer);
    if (lacking) return finish(state, lacking);
  }
  const context = { ...outer, tested: false, unheeded: true };
  const exported = builtin.value === "export" || flags.includes("x");
  const local = builtin.value !== "export" && builtin.value !== "readonly" && !flags.includes("g");
  const shadowed = local ? context.call?.shadowed : undefined;

  const introduce = (name: string, setValue: () => void): void => {
    if (shadowed && !shadowed.has(name)) shadowed.set(name, state.variables.get(name));
    setValue();
    if (flags.includes("n") || flags.includes("A")) assign(state, name, HOLE);
    if (exported) state.variables.set(name, { value: HOLE, ...state.variables.get(name), exported });
  };
  for (const arg of args) {
    if (arg.type === "Assignment") {
      introduce(arg.name, () => runAssignment(arg, state, context));
    } else if (!arg.text.startsWith("-")) {
      for (const { text } of expandWords([arg], state, context)) {
        const [, name = "", value] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
        if (!isKnown(name)) state.opaque = true;
        else introduce(name, () => (value !== undefined || shadowed) && assign(state, name, value));
      }
    }
  }
  return finish(state, OK);
}
