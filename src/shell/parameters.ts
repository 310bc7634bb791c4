import type { ParameterDefaultOperation, ParameterExpansionPart, ParameterOperation } from "unbash";
import { toInteger } from "./arithmetic.ts";
import { type Context, uses } from "./context.ts";
import { type FeatureName, supports } from "./dialects.ts";
import { ExpansionFailure, expandPattern, expandText, requireFeature } from "./expand.ts";
import { equal, matches, patternSource } from "./patterns.ts";
import { assign, FAILED, type State } from "./state.ts";
import { HOLE, isKnown, type Range } from "./text.ts";

const BASH_ONLY = /^(BASH_SOURCE|BASH_REMATCH|BASHPID|PIPESTATUS|SECONDS|EUID|UID|OSTYPE)$/;
const OS_TYPES = { linux: `linux-${HOLE}`, darwin: `darwin${HOLE}`, windows: "msys" };

/** The project does not set it, so it is whatever the engine was given. */
const INHERITED = Symbol("inherited");

type Reading = string | readonly string[] | undefined | typeof INHERITED;

function shellVariable(name: string, state: State, { run: { machine }, shell, file }: Context): Reading {
  const { family, version } = shell.dialect;
  const bash = family === "bash" || family === "zsh" || family === "ksh";
  if (name === "PWD") return state.directory;
  if (name === "HOME") return machine.home.replaceAll("\\", "/");
  if (name === "OS") return machine.os === "windows" ? "Windows_NT" : undefined;
  if (name === "BASH_VERSION" || name === "BASH")
    return family === "bash" ? `${version?.join(".") ?? HOLE}.${HOLE}` : undefined;
  if (name === "BASH_VERSINFO") return family === "bash" ? (version?.map(String) ?? HOLE) : undefined;
  if (name === "ZSH_VERSION") return family === "zsh" ? HOLE : undefined;
  if (name === "RANDOM" || name === "LINENO" || name === "OPTIND" || name === "OLDPWD") return HOLE;
  if (!BASH_ONLY.test(name)) return state.opaque || machine.setsVariable(name) ? HOLE : INHERITED;
  if (!bash) return undefined;
  if (name === "BASH_SOURCE") return file;
  return name === "OSTYPE" ? OS_TYPES[machine.os] : HOLE;
}

function read(name: string, state: State, context: Context): Reading {
  const { positional, status } = state;
  if (name === "0") return state.name;
  if (/^\d/.test(name)) return positional ? positional[Number(name) - 1] : HOLE;
  if (name === "@") return positional ?? HOLE;
  if (name === "*") return positional?.join(" ") ?? HOLE;
  // An argument that is wholly unknown may have been several.
  if (name === "#") return positional && !positional.includes(HOLE) ? String(positional.length) : HOLE;
  if (name === "?")
    return { ok: "0", failed: status.causes[0] ? "127" : "1", likely: HOLE, unknown: HOLE }[status.code];
  if (!/^\w+$/.test(name)) return HOLE;
  const variable = state.variables.get(name);
  return variable ? variable.value : shellVariable(name, state, context);
}

function readPlainly(
  name: string,
  where: Range,
  state: State,
  context: Context,
): string | readonly string[] | undefined {
  const value = read(name, state, context);
  if (/^(EPOCH)?SECONDS$/.test(name)) context.run.tally.countings++;
  const feature = name === "RANDOM" ? "random" : BASH_ONLY.test(name) ? "bashVariable" : undefined;
  if (feature && !state.variables.get(name) && !supports(context.shell, feature)) {
    uses(feature, where, state, context);
    return HOLE;
  }
  // Environments hardly ever hold names in lower case.
  if (value === INHERITED) return /[A-Z]|_proxy$/.test(name) ? HOLE : undefined;
  return value;
}

/** `$name`, or nothing if it is unset. */
export function readParameter(name: string, where: Range, state: State, context: Context): string | undefined {
  const value = readPlainly(name, where, state, context);
  return typeof value === "object" ? value[0] : value;
}

/** `$name` as fields: one, except for `$@`. */
export function readValues(name: string, where: Range, state: State, context: Context): readonly string[] {
  return name === "@" ? (state.positional ?? [HOLE]) : [readParameter(name, where, state, context) ?? ""];
}

const OPERATION_FEATURES: Partial<Record<ParameterOperation["type"], FeatureName>> = {
  Replace: "replacement",
  Slice: "substring",
  CaseModification: "caseChange",
  Transform: "transformation",
};

export function expandParameter(part: ParameterExpansionPart, state: State, context: Context): readonly string[] {
  const { parameter, operation, prefix, index } = part;
  const feature = operation && OPERATION_FEATURES[operation.type];
  if (feature) requireFeature(feature, part, state, context);
  if (index) requireFeature(index.text.startsWith("-") ? "negativeSubscript" : "subscript", part, state, context);
  if (prefix === "!") {
    requireFeature("indirection", part, state, context);
    return [HOLE];
  }
  const fallback = operation?.type === "Default";
  const stored = fallback ? read(parameter, state, context) : readPlainly(parameter, part, state, context);
  if (stored === INHERITED) return fallback ? withDefault(parameter, stored, operation, state, context) : [HOLE];
  const values = select(typeof stored === "string" ? [stored] : (stored ?? []), part, state, context);
  if (prefix === "#") {
    const size = index && /^[@*]$/.test(index.text) ? values.length : values.join("").length;
    return [values.every(isKnown) ? String(size) : HOLE];
  }
  if (fallback) return withDefault(parameter, values, operation, state, context);
  const present = values.length > 0 || parameter === "@" || index?.text === "@" ? values : [""];
  return operation ? present.map((value) => transform(value, operation, state, context)) : present;
}

function select(
  values: readonly string[],
  { parameter, index }: ParameterExpansionPart,
  state: State,
  context: Context,
): readonly string[] {
  if (parameter === "@" || index?.text === "@") return values;
  if (index?.text === "*") return values.length > 0 ? [values.join(" ")] : [];
  const at = index ? toInteger(expandText(index, state, context)) : 0;
  if (at === undefined || (at !== 0 && values.includes(HOLE))) return [HOLE];
  const value = values.at(at);
  return value === undefined ? [] : [value];
}

/** A script that supplies a default for a variable of the environment is taken to run with that default. */
function withDefault(
  name: string,
  values: readonly string[] | typeof INHERITED,
  { operator, operand }: ParameterDefaultOperation,
  state: State,
  context: Context,
): readonly string[] {
  const kind = operator.at(-1);
  if (values === INHERITED && (kind === "?" || operand.text === "")) return [HOLE];
  const held = values === INHERITED ? [] : values;
  const empty = held.length === 0 || (operator.length === 2 && equal(held.join(""), ""));
  if (empty === undefined) return kind === "?" ? held : [HOLE];
  if (kind === "+") return [empty ? "" : expandText(operand, state, context)];
  if (!empty) return held;
  if (kind === "?") throw new ExpansionFailure(FAILED);
  const value = expandText(operand, state, context);
  if (kind === "=") assign(state, name, value);
  return [value];
}

function transform(value: string, operation: ParameterOperation, state: State, context: Context): string {
  if (!isKnown(value)) return HOLE;
  if (operation.type === "Remove")
    return remove(value, operation.operator, expandPattern(operation.operand, state, context));
  if (operation.type === "CaseModification" && !operation.operand && operation.operator.length === 2) {
    return operation.operator === ",," ? value.toLowerCase() : value.toUpperCase();
  }
  if (operation.type !== "Replace") return HOLE;
  const source = patternSource(expandPattern(operation.pattern, state, context), value);
  const replacement = expandText(operation.replacement, state, context);
  if (!source) return HOLE;
  const anchored = { "/": source, "//": source, "/#": `^${source}`, "/%": `${source}$` }[operation.operator];
  return value.replace(new RegExp(anchored, operation.operator === "//" ? "g" : ""), () => replacement);
}

function remove(value: string, operator: string, pattern: string): string {
  if (patternSource(pattern, value) === undefined) return HOLE;
  const fromStart = operator.startsWith("#");
  for (let step = 0; step <= value.length; step++) {
    const length = operator.length === 2 ? value.length - step : step;
    const cut = fromStart ? length : value.length - length;
    const [head, tail] = [value.slice(0, cut), value.slice(cut)];
    if (matches(fromStart ? head : tail, pattern)) return fromStart ? tail : head;
  }
  return value;
}
