import { CommandLine, hazard } from "./engine/commands.ts";
import { sshCallOf } from "./engine/ssh-client.ts";
import type { Rule } from "./rule.ts";

function goesDownNow(line: CommandLine): boolean {
  if (line.is("shutdown")) return !line.has("-c", "-k") && line.operands.some((word) => /^(now|\+?0)$/.test(word));
  if (line.is("systemctl", /^(reboot|poweroff|halt|kexec)$/)) return !line.has("--when");
  return (
    line.is(/^(reboot|poweroff|halt)$/) || line.is(/^(tel)?init$/, /^[06]$/) || (line.is("kexec") && line.has("-e"))
  );
}

const IN_FOREGROUND =
  /(^|[;\n]|&&)\s*(sudo( -\w+)* )?(\S*\/)?(reboot|poweroff|systemctl (reboot|poweroff)|shutdown( -\w)* now)\s*($|[;\n])/;

const HELP = "Schedule it and end the step first, as with shutdown -r +1, or use slipway_reboot.";

export const remoteReboot: Rule = {
  name: "remote-reboot",
  summary: "A step reboots or powers off the server that it is connected to",
  explanation: `When the server goes down, the connection drops before an exit status is sent. The engine reads that as a failure and
taints the resource, so the next apply destroys the server. It is a race, so it may pass in tests.

Delaying the reboot ends the step cleanly, but the next step may then connect before the server has gone down.
slipway_reboot expects the drop, and succeeds only when the server is back with a new boot id.`,

  watch(event, { step }) {
    if (event.kind !== "program" || step.tolerated || event.circumstances.background) return undefined;
    const line = new CommandLine(event);
    const consequence = "The connection may drop first. The step then fails, and the resource is left tainted.";
    if (step.kind === "remote-exec" && goesDownNow(line)) {
      const message = `${line.name} takes the server down at once, before the script's exit status is sent`;
      return { ...hazard("reboot", message, consequence, HELP), replacement: "reboot" };
    }
    const { tested, unheard } = event.circumstances;
    if (!line.is("ssh") || tested || unheard || !IN_FOREGROUND.test(sshCallOf(event)?.command ?? "")) return undefined;
    return {
      ...hazard(
        "reboot",
        "ssh runs a reboot or power-off, and ends with status 255 when the connection drops",
        consequence,
        HELP,
      ),
      replacement: "reboot",
    };
  },
};
