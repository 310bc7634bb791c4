import type { Span } from "../../hcl/source.ts";
import { type Cell, contains, readersFrom, routeFrom } from "../../project/cell.ts";
import type { ModuleInstance } from "../../project/module-instance.ts";
import type { Step } from "../../project/steps/step.ts";
import type { Place } from "../../shell/events.ts";

export interface Hop {
  readonly label: string;
  readonly span: Span;
}

export interface Provenance {
  /** In the step's own block. */
  readonly site: Span;
  /** From where the text was written to the line that fails. */
  readonly trail: readonly Hop[];
  readonly route: readonly Cell[];
}

/** How a place in a script came to run: through which values, and then through which calls. */
export function provenanceOf({ span, callers, definition }: Place, step: Step): Provenance {
  const calls = [...callers, span].filter((found) => found !== undefined);
  // A word from the environment is traced through that argument, not through the command that reads it.
  const supplied = definition ? routeFrom(definition, step.cells) : [];
  const origin = supplied.length > 0 && calls.length <= 1 ? definition : calls[0];
  const route = origin ? routeFrom(origin, step.cells) : [];
  const own = calls.find((call) => step.cells.some((cell) => contains(cell.span, call)));
  const site = own ?? route.at(-1)?.span ?? step.cells[0].span ?? step.owner.span;

  const [first] = route;
  const hops: Hop[] = origin && !contains(first?.span, origin) ? [{ label: "written at", span: origin }] : [];
  for (const cell of route) {
    if (cell.span && !cell.input)
      hops.push({ label: cell.label, span: origin && contains(cell.span, origin) ? origin : cell.span });
  }
  if (definition && definition !== origin) hops.push({ label: "variable set at", span: definition });
  const inScripts = origin === calls[0] ? calls.slice(1) : calls;
  hops.push(
    ...inScripts.map((call, index) => ({ label: index === inScripts.length - 1 ? "script line" : "call", span: call })),
  );
  return { site, route, trail: hops.length === 1 && hops[0]?.span === site ? [] : hops };
}

/** The module whose inputs the user sets: the outermost one that is installed, or else the one that the root calls. */
function boundaryOf(module: ModuleInstance): ModuleInstance | undefined {
  const parent = module.caller?.parent;
  if (!parent) return undefined;
  return !parent.caller || (module.node.installed && !parent.node.installed) ? module : boundaryOf(parent);
}

const MAX_INPUTS = 6;

/** For a fault inside a called module: the inputs that change the step or turn it off. */
export function leversOf(step: Step, route: readonly Cell[]): string {
  const boundary = boundaryOf(step.module);
  if (!boundary) return "";
  const inputs = (cells: Iterable<Cell>): string[] =>
    [...cells]
      .filter(({ input }) => input?.moduleAddress === boundary.address)
      .slice(0, MAX_INPUTS)
      .map(
        ({ input, value }) =>
          `${input?.name}${value.kind === "bool" && !value.sensitive ? ` (now ${value.value})` : ""}`,
      );
  const changing = inputs(route);
  const switching = inputs(readersFrom(step.switches).keys());
  const name = boundary.address.replace(/\[.*?\]/g, "");
  return [
    changing.length > 0 ? ` To change it from outside, set ${changing.join(" or ")} on ${name}.` : "",
    switching.length > 0 ? ` To turn the step off, change ${switching.join(" or ")} on ${name}.` : "",
  ].join("");
}
