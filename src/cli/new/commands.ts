import type { Command } from "../command.ts";

export const newCommands: readonly Command[] = [
  { name: "new", summary: "Start a project for Hetzner, EKS, GKE or CoreOS", load: () => import("./new.ts") },
];
