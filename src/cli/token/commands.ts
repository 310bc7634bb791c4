import type { Command } from "../command.ts";

export const tokenCommands: readonly Command[] = [
  {
    name: "token",
    summary: "Log kubectl in to an EKS or GKE cluster, with no cloud CLI",
    load: async () =>
      (await import("../operations/command-for.ts")).commandFor((await import("./token.ts")).execPlugin),
  },
];
