import type { Command } from "../command.ts";

export const providerCommands: readonly Command[] = [];
