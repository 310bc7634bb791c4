import { LimitError } from "../hcl/errors.ts";
import type { Surroundings } from "../hcl/scope.ts";
import type { Span } from "../hcl/source.ts";
import type { Expression } from "../hcl/syntax.ts";
import type { Value } from "../hcl/value.ts";
import type { Cell, Ledger, Unchecked } from "./cell.ts";
import type { Disk } from "./disk.ts";
import { MAX_INSTANCES } from "./limits.ts";

/** One project being evaluated for one host. */
export class Evaluation implements Ledger {
  readonly active: Cell[] = [];
  readonly unchecked: Unchecked[] = [];
  /** Where sensitive values were written, so that a report can blank them out of the lines that it quotes. */
  readonly secrets = new Set<Span>();
  readonly surroundings: Surroundings;
  readonly inputs: ReadonlyMap<string, Expression>;
  readonly workspace: string;
  readonly #searched = new WeakSet<Value>();
  #instances = 0;

  constructor(disk: Disk, inputs: ReadonlyMap<string, Expression>, workspace: string) {
    const plain = disk.surroundings();
    this.inputs = inputs;
    this.workspace = workspace;
    this.surroundings = {
      ...plain,
      readText: (path) => {
        const source = plain.readText(path);
        if (source) this.active.at(-1)?.files.add(source);
        return source;
      },
    };
  }

  countInstance(span: Span): void {
    if (++this.#instances > MAX_INSTANCES) {
      throw new LimitError(`The project expands past the limit of ${MAX_INSTANCES} instances.`, span);
    }
  }

  noteSecrets(value: Value, inherited = false): void {
    const sensitive = inherited || value.sensitive === true;
    if (sensitive && this.#searched.has(value)) return;
    if (sensitive) this.#searched.add(value);
    const within = (inner: Value): void => this.noteSecrets(inner, sensitive);
    if (value.kind === "list") value.items.forEach(within);
    else if (value.kind === "object") value.entries.forEach(within);
    else if (value.kind === "choice") [value.whenTrue, value.whenFalse].forEach(within);
    else if (value.kind === "string") {
      for (const part of value.parts) {
        if (part.kind !== "text") within(part);
        else if (part.origin && (sensitive || part.sensitive)) this.secrets.add(part.origin);
      }
    }
  }
}
