/** A file's text, exactly as saved: CRs are kept. */
export interface Source {
  /** Absolute, or a label such as `--var name` for text that is in no file. */
  readonly path: string;
  readonly text: string;
}

/** A half-open range of UTF-16 offsets. */
export interface Span {
  readonly source: Source;
  readonly start: number;
  readonly end: number;
}

export interface Position {
  /** Both count from 1. */
  readonly line: number;
  readonly column: number;
}

const lineStartsOf = new WeakMap<Source, number[]>();

export function positionOf(source: Source, offset: number): Position {
  let starts = lineStartsOf.get(source);
  if (!starts) {
    starts = [source.text.startsWith("\uFEFF") ? 1 : 0];
    for (let at = source.text.indexOf("\n"); at >= 0; at = source.text.indexOf("\n", at + 1)) starts.push(at + 1);
    lineStartsOf.set(source, starts);
  }
  let low = 0;
  let high = starts.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((starts[middle] as number) <= offset) low = middle;
    else high = middle - 1;
  }
  return { line: low + 1, column: Math.max(1, offset - (starts[low] as number) + 1) };
}
