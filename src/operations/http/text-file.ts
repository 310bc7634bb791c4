import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { localPath } from "../../ssh/local-paths.ts";
import { OperationError } from "../../support/errors.ts";
import type { Context } from "../define.ts";

const largest = 16 * 2 ** 20;

const reasons: Readonly<Record<string, string>> = {
  ENOENT: "does not exist",
  EISDIR: "is a folder",
  EACCES: "may not be read by this user",
};

/** Reads a small UTF-8 file. `what` names it in errors: `the CA file`. */
export async function readTextFile(what: string, path: string, context: Context): Promise<string> {
  const fail = (seen: string, next: string, cause?: unknown): OperationError =>
    new OperationError({ layer: "local file", seen: `${what} ${seen}`, next, cause });
  // Contents given in the place of a path are often secret, so they are not shown.
  if (/\n|-----BEGIN/.test(path.trim()) || path.length > 255 * 4 || /^eyJ[\w-]+\./.test(path)) {
    throw fail("is given as contents, where a path is expected", "Give the path, or use the field for the contents.");
  }
  const absolute = localPath(path, context);
  const bytes = await buffer(createReadStream(absolute, { end: largest, signal: context.signal })).catch((cause) => {
    context.signal.throwIfAborted();
    throw fail(`${absolute} ${reasons[cause.code] ?? `cannot be read (${cause.code})`}`, "Check the path.", cause);
  });
  if (bytes.length > largest) throw fail(`${absolute} is larger than 16 MB`, "Check that it is the right file.");
  if (bytes.includes(0)) {
    throw fail(`${absolute} is not UTF-8 text`, "Save it as UTF-8. The > of Windows PowerShell writes UTF-16.");
  }
  return new TextDecoder().decode(bytes);
}

/** The value of a pair of fields such as `ca` and `caFile`. */
export async function textOrFile(
  what: string,
  text: string | undefined,
  path: string | undefined,
  context: Context,
): Promise<string | undefined> {
  return text ?? (path === undefined ? undefined : readTextFile(`the ${what} file`, path, context));
}
