import type { Span } from "../hcl/source.ts";
import { holdsInputs } from "../project/inputs.ts";
import { printable } from "./locations.ts";

/** One line of source, and the stretch of it to underline. */
export interface Excerpt {
  readonly text: string;
  readonly start: number;
  readonly length: number;
}

const MAX_WIDTH = 140;

const stars = (text: string): string => text.replace(/\S/g, "*");

/** Secrets that no evaluation marks: the argument of `sensitive`, and a shell variable whose name says so. */
const LOOKS_SECRET =
  /(\bsensitive\(\s*")((?:\\.|[^"\\])*)|((?:pass|secret|token|_key)\w{0,40}=)("[^"$]+"|'[^']+'|[^\s"'$]+)/gi;

function lineAround({ source: { text, path }, start, end }: Span): [number, number] {
  const from = start === 0 ? 0 : text.lastIndexOf("\n", start - 1) + 1;
  const stop = text.indexOf("\n", start);
  const to = stop < 0 ? text.length : stop;
  if (!path.endsWith(".json")) return [from, to];
  // One line of JSON may hold any number of other values, so only this string is shown.
  const rest = /^(?:\\.|[^"\\\n])*/.exec(text.slice(end, Math.min(to, end + MAX_WIDTH)))?.[0] ?? "";
  return [Math.max(from, text.lastIndexOf('"', start) + 1), Math.min(to, end + rest.length)];
}

function excerpt(span: Span, blank: (line: string, from: number) => string): Excerpt {
  const [from, to] = lineAround(span);
  const whole = blank(span.source.text.slice(from, to), from);
  const at = span.start - from;
  const indent = Math.min(at, whole.search(/\S|$/));
  const cut = whole.length - indent > MAX_WIDTH ? Math.max(indent, at - MAX_WIDTH / 3) | 0 : indent;
  const kept = whole.slice(cut, cut + MAX_WIDTH);
  const underlinesCr = span.end >= to && kept.endsWith("\r") && span.source.text[span.end - 1] === "\r";
  const line = printable(kept.replace(/\r$/, underlinesCr ? "␍" : "").replaceAll("\t", " "));
  const lead = cut > indent ? "…" : "";
  const start = Math.max(0, at - cut);
  const length = Math.max(1, Math.min(span.end - span.start, line.length - start));
  return { text: lead + line + (cut + MAX_WIDTH < whole.length ? "…" : ""), start: start + lead.length, length };
}

export function excerptOf(span: Span, secrets: ReadonlySet<Span>): Excerpt {
  return excerpt(span, (original, from) => {
    let line = original.replace(
      LOOKS_SECRET,
      (_, call, argument, name, value) => (call ?? name) + stars(argument ?? value),
    );
    for (const { source, start, end } of secrets) {
      if (source !== span.source || end <= from || start >= from + line.length) continue;
      const [left, right] = [Math.max(0, start - from), end - from];
      line = line.slice(0, left) + stars(line.slice(left, right)) + line.slice(right);
    }
    return line;
  });
}

/** Whether a place is in a block that mentions sensitivity. The file does not parse, so its text is all there is. */
function mayBeSecret({ source, start }: Span): boolean {
  if (holdsInputs.has(source)) return true;
  const { text } = source;
  const header = /^[a-z]+ .*\{/gm;
  const blocks = [0, ...[...text.matchAll(header)].map(({ index }) => index)];
  const block = text.slice(
    blocks.findLast((index) => index <= start),
    blocks.find((index) => index > start),
  );
  return /sensitive|ephemeral|password|secret|token/i.test(block);
}

/** For an error, when it is not yet known which values are sensitive. */
export function cautiousExcerptOf(span: Span): Excerpt {
  const blank = (line: string): string =>
    line.replace(/^(\s*[\w-]+\s*= )?(.*)/s, (_, name = "", value) => name + value.replace(/[^\s"{}[\],]/g, "*"));
  return excerpt(span, (line) => (mayBeSecret(span) && !/^\w+( "[\w-]+")+ \{\}?\s*$/.test(line) ? blank(line) : line));
}
