import type { OperationEvent } from "../../operations/calls.ts";
import { formatDuration } from "../../support/duration.ts";
import { oneLine } from "../../support/errors.ts";
import type { Screen } from "./screen.ts";

type Activity = Extract<OperationEvent, { type: "status" | "waiting" | "transfer" }>;

interface State {
  event: Activity;
  /** When this kind of activity began, or this layer first failed. */
  readonly since: number;
  heard: number;
  printed?: { readonly text: string; readonly at: number };
}

const mostLines = 10;
/** Milliseconds between plain lines: at least, when the details change, and at most. */
const plainPause = { least: 1000, most: 30_000 };

/** What each job is doing: redrawn in place on a terminal, and otherwise a plain line when it changes. */
export class Progress {
  readonly #screen: Screen;
  readonly #states = new Map<string, State>();
  readonly #timer: NodeJS.Timeout;

  constructor(screen: Screen) {
    this.#screen = screen;
    this.#timer = setInterval(() => this.#refresh(), 100);
  }

  /** `prefix` tells the job from the others. */
  update(prefix: string, event: Activity): void {
    const known = this.#states.get(prefix);
    const continues = known !== undefined && phaseOf(known.event) === phaseOf(event);
    const now = performance.now();
    const state = continues ? Object.assign(known, { event, heard: now }) : { event, since: now, heard: now };
    this.#states.set(prefix, state);
    if (!this.#screen.interactive) this.#print(prefix, state);
  }

  clear(prefix: string): void {
    this.#states.delete(prefix);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#screen.draw([]);
  }

  #refresh(): void {
    const current = [...this.#states].filter(([, state]) => !isOver(state));
    if (!this.#screen.interactive) {
      for (const [prefix, state] of current) this.#print(prefix, state);
      return;
    }
    const { width } = this.#screen;
    const lines = current.slice(0, mostLines).map(([prefix, state]) => {
      const line = prefix + describe(state, width - prefix.length);
      return line.length > width ? `${line.slice(0, width - 3)}...` : line;
    });
    const hidden = current.length - lines.length;
    this.#screen.draw(hidden > 0 ? [...lines, `and ${hidden} more`] : lines);
  }

  #print(prefix: string, state: State): void {
    const { event, printed, since } = state;
    const now = performance.now();
    const text = event.type === "waiting" ? event.error.seen : "";
    const pause = text === (printed?.text ?? "") ? plainPause.most : plainPause.least;
    const due = printed || event.type === "transfer" ? now - (printed?.at ?? since) >= pause : true;
    if (!due) return;
    state.printed = { text, at: now };
    this.#screen.say(prefix + describe(state, 0));
  }
}

/** No event says that a wait or a transfer has ended, and the command that follows may be silent for long. */
function isOver({ event, heard }: State): boolean {
  const mayHaveEnded = event.type === "waiting" || (event.type === "transfer" && event.sent >= event.total);
  return mayHaveEnded && performance.now() - heard > 1500;
}

function phaseOf(event: Activity): string {
  if (event.type === "waiting") return event.error.layer;
  return event.type === "status" ? event.message : event.type;
}

/** A transfer has a bar if `room`, in columns, allows one. */
function describe({ event, since }: State, room: number): string {
  const elapsed = performance.now() - since;
  const time = elapsed < 1000 ? "" : ` for ${formatDuration(Math.floor(elapsed / 1000) * 1000)}`;
  if (event.type === "status") return oneLine(event.message) + time;
  if (event.type === "waiting") return `waiting on ${event.error.layer}${time}: ${event.error.seen}`;
  const share = event.total === 0 ? 1 : Math.min(event.sent / event.total, 1);
  const rate = elapsed < 500 ? "" : `, ${formatBytes((event.sent / elapsed) * 1000)}/s`;
  const figures = `${Math.floor(share * 100)}% of ${formatBytes(event.total)}${rate}`;
  const cells = Math.min(room - 34, 40);
  return cells < 10 ? `sent ${figures}` : `[${"#".repeat(Math.round(share * cells)).padEnd(cells, "-")}] ${figures}`;
}

function formatBytes(count: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  return `${(count / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}
