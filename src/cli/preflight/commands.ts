import type { Command } from "../command.ts";

export const preflightCommands: readonly Command[] = [];
