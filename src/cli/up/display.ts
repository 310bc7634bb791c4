import { stripVTControlCharacters } from "node:util";
import type { ProgressEntry } from "../../provider/progress-log.ts";
import { OperationError, oneLine } from "../../support/errors.ts";
import { Progress } from "../operations/progress.ts";
import type { Screen } from "../operations/screen.ts";
import type { Stream, Watcher } from "./engine.ts";

/** A resource's address, a deposed object's mark, and the rest of the engine's line about it. */
const resourceLine = /^([\w-]+(?:\.[\w-]+|\[(?:\d+|"(?:[^"\\]|\\.)*")\])+(?: \(deposed object \w+\))?): (.*)/;
const begun = /^(Creating|Modifying|Destroying|Reading|Importing|Opening|Closing)\.\.\./;
const ended = /^\w+ complete\b/;
/** The live lines say as much. */
const chatter = /^(Still \w+\.\.\.|Refreshing state\.\.\.|(Read|Open|Opening|Close|Closing) complete)/;

/**
 * Shows one run of the engine with the provider's progress. On a terminal, what is under way is redrawn at the bottom.
 * Any line that it does not know is printed as it is.
 */
export class Display implements Watcher {
  /** The engine's errors, on one line and without colours. */
  errors = "";
  readonly #screen: Screen;
  readonly #progress: Progress;
  #inPlanAdvice = false;

  constructor(screen: Screen) {
    this.#screen = screen;
    this.#progress = new Progress(screen);
  }

  line(stream: Stream, line: string): void {
    const plain = stripVTControlCharacters(line);
    if (stream === "stderr") this.errors += `${plain} `;
    else if (this.#isPlanAdvice(plain) || this.#showsLive(plain)) return;
    this.#screen.write(stream, Buffer.from(`${line}\n`));
  }

  progress(line: string): void {
    const entry = entryIn(line);
    if (!entry) return;
    const prefix = `  ${oneLine(entry.label)}: `;
    if (entry.type === "status") {
      this.#progress.clear(prefix);
      this.#screen.say(prefix + oneLine(entry.message));
    } else {
      this.#progress.update(
        prefix,
        entry.type === "waiting" ? { type: "waiting", error: new OperationError({ ...entry, next: "" }) } : entry,
      );
    }
  }

  close(): void {
    this.#progress.close();
  }

  /** The engine tells how to apply the saved plan, which will be gone by then. */
  #isPlanAdvice(line: string): boolean {
    const inside = this.#inPlanAdvice || line.startsWith("Saved the plan to:");
    this.#inPlanAdvice = inside && !/^\s+\w+ apply "/.test(line);
    return inside;
  }

  #showsLive(line: string): boolean {
    if (!this.#screen.interactive || !this.#screen.isTerminal("stdout")) return false;
    const [, address, rest = ""] = resourceLine.exec(line) ?? [];
    if (address === undefined) return false;
    const prefix = `${address.replace(/(?<=^|\.)module\./g, "")}: `;
    const verb = begun.exec(rest)?.[1];
    if (verb) this.#progress.update(prefix, { type: "status", message: verb.toLowerCase() });
    if (ended.test(rest)) this.#progress.clear(prefix);
    return verb !== undefined || chatter.test(rest);
  }
}

/** A full disk may cut a line short, which is no reason to leave an apply. */
function entryIn(line: string): ProgressEntry | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
