import type { AndOr, Case, CompoundList, If, Pipeline, PipelineNode, Statement } from "unbash";
import { evaluateArithmetic } from "./arithmetic.ts";
import { evaluateTest } from "./conditions.ts";
import { type Context, exitProcess, TooLong, uses } from "./context.ts";
import { expandPattern, expandText, guardExpansion } from "./expand.ts";
import { runArithmeticFor, runFor, runWhile } from "./loops.ts";
import { matches } from "./patterns.ts";
import { capture, inSubshell } from "./process.ts";
import { withRedirects } from "./redirects.ts";
import { runSimpleCommand } from "./simple-command.ts";
import { FAILED, finish, fork, merge, OK, type State, type Status, statusOf, UNDECIDED } from "./state.ts";
import { plainText } from "./text.ts";

type Node = PipelineNode | AndOr | CompoundList;

export const MAX_COMMANDS = 50_000;

/** Follows one node. Gives the state after it, or nothing if no path gets past it. */
export function execute(node: Node, state: State, context: Context): State | undefined {
  if (--context.run.commandsLeft < 0) throw new TooLong(`it runs more than ${MAX_COMMANDS} commands`);
  return guardExpansion(state, context, () => executeNode(node, state, context));
}

function executeNode(node: Node, state: State, context: Context): State | undefined {
  switch (node.type) {
    case "Command":
      return stopOnError(runSimpleCommand(node, state, context), context);
    case "CompoundList":
      return runStatements(node.commands, state, context);
    case "BraceGroup":
      return execute(node.body, state, context);
    case "Subshell":
      return stopOnError(
        inSubshell(state, context, (child, inner) => execute(node.body, child, inner)),
        context,
      );
    case "Redirected":
      return withRedirects(node.redirects, state, context, (current, inner) => execute(node.command, current, inner));
    case "Pipeline":
      return runPipeline(node, state, context);
    case "AndOr":
      return joinSides(runAndOr(node, state, context));
    case "If":
      return runIf(node, state, context);
    case "Case":
      return runCase(node, state, context);
    case "For":
      return runFor(node, state, context);
    case "While":
      return runWhile(node, state, context);
    case "ArithmeticFor":
      return runArithmeticFor(node, state, context);
    case "Function": {
      const defined = { body: node.body, script: context.script, file: context.file };
      state.functions = new Map(state.functions).set(node.name.value, defined);
      return finish(state, OK);
    }
    case "TestCommand": {
      const lacking = uses("doubleBracket", { pos: node.pos, end: node.pos + 2 }, state, context);
      return stopOnError(finish(state, lacking ?? evaluateTest(node.expression, state, context)), context);
    }
    case "ArithmeticCommand": {
      const lacking = uses("arithmeticCommand", node, state, context);
      const value = lacking ? undefined : evaluateArithmetic(node.expression, state, context);
      return stopOnError(finish(state, lacking ?? statusOf(value === undefined ? undefined : value !== 0)), context);
    }
    case "Select":
    case "Coproc":
      return merge([fork(finish(state, UNDECIDED)), execute(node.body, state, context)]);
  }
}

function stopOnError(state: State | undefined, context: Context): State | undefined {
  if (state?.status.code !== "failed" || context.exempt || !state.options.has("errexit")) return state;
  return exitProcess(state, state.status, context);
}

export function runStatements(statements: readonly Statement[], start: State, context: Context): State | undefined {
  let state: State | undefined = start;
  for (let index = 0; state && index < statements.length; index++) {
    state = runStatement(statements[index] as Statement, statements[index + 1], state, context);
  }
  return state;
}

export function runStatement(
  statement: Statement,
  next: Statement | undefined,
  state: State,
  outer: Context,
): State | undefined {
  const context =
    next &&
    outer.final &&
    !/^exit( \$\?)?$/.test(outer.script.text.slice(next.pos, Math.min(next.end, next.pos + 9)).trim())
      ? { ...outer, final: false }
      : outer;
  if (statement.background) {
    inSubshell(state, context, (child, inner) => execute(statement.command, child, { ...inner, background: true }));
    return finish(state, OK);
  }
  const nextLine = next && context.script.text.slice(next.pos, Math.min(next.end, next.pos + 40));
  const statusRead = nextLine !== undefined && /^[^\n]*\$\?/.test(nextLine) && !state.options.has("errexit");
  if (!statusRead) return execute(statement.command, state, context);
  const after = execute(statement.command, state, { ...context, tested: true });
  // What the script then does with the number is not followed, so it has the benefit of the doubt.
  for (const cause of after?.status.causes ?? []) cause.recovered = true;
  return after;
}

/** The paths on which a condition holds, and those on which it does not. */
interface Sides {
  readonly yes?: State;
  readonly no?: State;
  /** `no` is only reached if a working program fails. */
  readonly unlikely?: boolean;
}

function split(state: State | undefined): Sides {
  if (!state) return {};
  const { code } = state.status;
  if (code === "ok") return { yes: state };
  if (code === "failed") return { no: state };
  return { no: finish(fork(state), FAILED), yes: finish(state, OK), unlikely: code === "likely" };
}

function joinSides({ yes, no, unlikely }: Sides): State | undefined {
  const joined = merge([yes, no]);
  return joined && yes && no && unlikely ? finish(joined, { code: "likely", causes: [] }) : joined;
}

export function decide(clause: CompoundList, state: State, context: Context): Sides {
  const inner = { ...context, tested: true, exempt: true };
  const [only, second] = clause.commands;
  if (only?.command.type === "AndOr" && !second) return runAndOr(only.command, state, inner);
  return split(execute(clause, state, inner));
}

/** Runs the branch that a status chose. If a fault chose it and it does real work, it is that fault's fallback. */
function branch(state: State, context: Context, body: (context: Context) => State | undefined): State | undefined {
  const { causes } = state.status;
  if (causes.length === 0) return body(context);
  const { work } = context.run;
  const after = body({ ...context, because: [...context.because, ...causes] });
  if (context.run.work > work && after?.status.code !== "failed") for (const cause of causes) cause.recovered = true;
  return after;
}

const LEAVES = /^(exit|return|break|continue)$/;

function runAndOr({ commands, operators }: AndOr, state: State, context: Context): Sides {
  const last = commands.at(-1);
  const leavesOnSuccess = last?.type === "Command" && LEAVES.test(last.name?.value ?? "");
  const contextAt = (index: number): Context => {
    if (index === commands.length - 1) return context;
    return { ...context, exempt: true, tested: context.tested || leavesOnSuccess || operators.includes("||", index) };
  };
  let sides = split(execute(commands[0] as PipelineNode, state, contextAt(0)));
  operators.forEach((operator, index) => {
    const command = commands[index + 1] as PipelineNode;
    const { yes, no, unlikely } = sides;
    const taken = operator === "&&" ? yes : no;
    if (!taken) return;
    const inner = operator === "||" && unlikely ? { ...contextAt(index + 1), spare: true } : contextAt(index + 1);
    const next = split(branch(taken, inner, (steered) => execute(command, taken, steered)));
    if (operator === "||") {
      const stillUnlikely = unlikely || next.unlikely;
      sides = { yes: merge([yes, next.yes]), no: next.no && keepCauses(next.no, taken), unlikely: stillUnlikely };
    } else {
      // In `mkdir x && work`, nobody means `work` to be optional.
      const skipped = unlikely && !contextAt(index).tested ? undefined : no;
      const stillUnlikely = (!skipped || unlikely) && (!next.no || next.unlikely);
      sides = { yes: next.yes, no: merge([skipped, next.no]), unlikely: stillUnlikely };
    }
  });
  return sides;
}

const keepCauses = (state: State, earlier: State): State =>
  state.status.causes.length > 0 ? state : finish(state, { code: "failed", causes: earlier.status.causes });

function runIf(node: If, state: State, context: Context): State | undefined {
  const arms = [node, ...node.elif];
  const from = (index: number, current: State, outer: Context): State | undefined => {
    const arm = arms[index];
    if (!arm) return node.else ? execute(node.else, current, outer) : finish(current, OK);
    const { yes, no } = decide(arm.clause, current, outer);
    return merge([
      yes && branch(yes, outer, (inner) => execute(arm.then, yes, inner)),
      no && branch(no, outer, (inner) => from(index + 1, no, inner)),
    ]);
  };
  return from(0, state, context);
}

function runCase(node: Case, state: State, context: Context): State | undefined {
  const subject = expandText(node.word, state, context);
  const ends: (State | undefined)[] = [];
  finish(state, OK);
  for (const item of node.items) {
    const answers = item.pattern.map((pattern) => matches(subject, expandPattern(pattern, state, context)));
    if (answers.includes(true)) return merge([...ends, execute(item.body, state, context)]);
    if (answers.includes(undefined)) ends.push(execute(item.body, fork(state), context));
  }
  return merge([...ends, state]);
}

function runPipeline(node: Pipeline, state: State, context: Context): State | undefined {
  const negated = node.prefixes.filter(({ type }) => type === "Negation").length % 2 === 1;
  const inner = negated ? { ...context, exempt: true } : context;
  const [only, second] = node.commands;
  const after = only && !second ? execute(only, state, inner) : runStages(node, state, inner);
  if (!after || !negated) return second ? stopOnError(after, context) : after;
  const { code, causes } = after.status;
  return finish(
    after,
    code === "ok" || code === "failed" ? { code: code === "ok" ? "failed" : "ok", causes } : UNDECIDED,
  );
}

function runStages({ commands }: Pipeline, state: State, context: Context): State | undefined {
  const pipefail = state.options.has("pipefail");
  let { input } = context;
  let failure: Status | undefined;
  for (const command of commands.slice(0, -1)) {
    const stage = {
      ...context,
      input,
      captured: true,
      piped: true,
      tested: context.tested && pipefail,
      unheeded: !pipefail,
    };
    const [after, printed] = capture(state, () =>
      inSubshell(state, stage, (child, own) => execute(command, child, own)),
    );
    // A stage that never ends, such as `yes`, is ended by its reader.
    if (after?.status.code === "failed" && pipefail) failure ??= after.status;
    input = plainText(printed);
  }
  const last = commands.at(-1);
  const after = last ? inSubshell(state, { ...context, input }, (child, own) => execute(last, child, own)) : state;
  return after && failure ? finish(after, failure) : after;
}
