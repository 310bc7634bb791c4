import type { Builtin } from "../call.ts";

export const builtins: ReadonlyMap<string, Builtin> = new Map();
