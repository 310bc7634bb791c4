import type { Command } from "../command.ts";

export const providerCommands: readonly Command[] = [
  {
    name: "provider",
    summary: "Install the provider for Terraform and OpenTofu",
    load: () => import("./provider.ts"),
  },
];
