import type { Assignment, Command, Word } from "unbash";
import { builtins } from "./builtins.ts";
import { checkWords, reportCarriageReturn } from "./carriage-returns.ts";
import { type Context, calledFrom, exitProcess, uses } from "./context.ts";
import { expandText, expandWords, type Field } from "./expand.ts";
import { execute } from "./interpret.ts";
import { launch } from "./launch.ts";
import { joinEndings } from "./process.ts";
import { withRedirects } from "./redirects.ts";
import { assign, finish, OK, print, type ShellFunction, type State, type Status, textOf } from "./state.ts";
import { HOLE, spanOf } from "./text.ts";
import type { Variable } from "./variable-table.ts";
import { declare } from "./variables.ts";

/** Gives the failure, if this shell does not read the word as an assignment at all. */
export function runAssignment(node: Assignment, state: State, context: Context): Status | undefined {
  const lacking =
    (node.append && uses("append", node, state, context)) || (node.index && uses("subscript", node, state, context));
  if (lacking) return lacking;
  if (node.text.endsWith("\r")) reportCarriageReturn("value", node, state, context);
  const before = node.append ? state.variables.get(node.name) : undefined;
  if (node.value.type === "ArrayValue") {
    const items = expandWords(node.value.elements, state, context).map(({ text }) => text);
    const keyed = node.value.elements.some(({ text }) => text.startsWith("["));
    assign(state, node.name, keyed ? [HOLE] : [before?.value ?? [], items].flat());
  } else {
    const value = (textOf(before) ?? "") + expandText(node.value, state, context);
    const passedOn = state.variables.get(/^"?\$\{?(\w+)\}?"?$/.exec(node.value.text)?.[1] ?? "")?.origin;
    assign(state, node.name, node.index ? [HOLE] : value, passedOn ?? (() => spanOf(context.script, node)));
  }
  context.run.work++;
  return undefined;
}

function restore(state: State, shadowed: ReadonlyMap<string, Variable | undefined>): void {
  for (const [name, variable] of shadowed) state.variables.set(name, variable);
}

function runAssignmentsAlone(assignments: readonly Assignment[], state: State, context: Context): State {
  // Only a substitution in a value replaces this status.
  const before = { ...state.status };
  state.status = before;
  for (const assignment of assignments) {
    const failure = runAssignment(assignment, state, context);
    if (failure) return finish(state, failure);
  }
  return state.status === before ? finish(state, OK) : state;
}

const DECLARES = /^(export|local|readonly|declare|typeset)$/;

export function runSimpleCommand(node: Command, state: State, context: Context): State | undefined {
  const assignments = node.prefix.filter((item) => item.type === "Assignment");
  if (node.name && DECLARES.test(node.name.value)) return declare(node.name, node.args, state, context);

  const words = [
    ...(node.name ? [node.name] : []),
    ...node.args.map((arg) => (arg.type === "Word" ? arg : asWord(arg))),
  ];
  const argv = expandWords(words, state, context);
  // After a bare `exec`, output goes who knows where.
  if (argv.length === 1 && argv[0]?.text === "exec") print(state, HOLE);
  return withRedirects(node.redirects, state, context, (current, inner) => {
    if (argv.length === 0) return runAssignmentsAlone(assignments, current, inner);
    const stray = checkWords(words, argv, current, inner);
    // A shell ends when one of its special built-ins is misused.
    if (stray)
      return /^(set|exit|shift|\.)$/.test(argv[0]?.text ?? "")
        ? exitProcess(current, stray, inner)
        : finish(current, stray);

    const shadowed = new Map(assignments.map(({ name }) => [name, current.variables.get(name)]));
    for (const assignment of assignments) {
      runAssignment(assignment, current, inner);
      const variable = current.variables.get(assignment.name);
      if (variable) current.variables.set(assignment.name, { ...variable, exported: true });
    }
    const defined = current.functions.get(argv[0]?.text ?? "");
    const after = defined ? callFunction(defined, argv, current, inner) : runCommand(argv, current, inner);
    if (after) restore(after, shadowed);
    return after;
  });
}

const asWord = ({ text, pos, end }: Assignment): Word => ({ type: "Word", text, value: text, pos, end });

/** A built-in or a program, but not a function. */
export function runCommand(argv: readonly Field[], state: State, context: Context): State | undefined {
  const [name, ...args] = argv;
  if (!name) return finish(state, OK);
  const builtin = builtins.get(name.text);
  return builtin ? builtin({ name, args, state, context }) : launch(argv, "shell", state, context);
}

function callFunction(
  { body, script, file }: ShellFunction,
  [name, ...args]: readonly Field[],
  state: State,
  context: Context,
): State | undefined {
  const call = { returns: [], shadowed: new Map<string, Variable | undefined>() };
  const { positional } = state;
  const { escapes } = context.run;
  const exits = context.exits.length;
  state.positional = args.map(({ text }) => text);
  const callers = name ? calledFrom(context, name) : context.callers;
  const last = execute(body, state, { ...context, script, file, callers, call, loops: [] });
  context.run.escapes = escapes + context.exits.length - exits;
  const after = joinEndings([last, ...call.returns], context);
  if (!after) return undefined;
  after.positional = positional;
  restore(after, call.shadowed);
  return after;
}
