import type { Command } from "../command.ts";

export const upCommands: readonly Command[] = [
  {
    name: "up",
    summary: "Check, plan and apply a project, with live progress",
    load: async () => (await import("./command.ts")).commandFor("up"),
  },
  {
    name: "down",
    summary: "Check and destroy what a project made",
    load: async () => (await import("./command.ts")).commandFor("down"),
  },
];
