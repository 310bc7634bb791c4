import { bashism } from "./bashism.ts";
import { connection } from "./connection.ts";
import { crlf } from "./crlf.ts";
import { droppedArgument } from "./dropped-argument.ts";
import { endlessWait } from "./endless-wait.ts";
import { execBit } from "./exec-bit.ts";
import { execPlugin } from "./exec-plugin.ts";
import { externalData } from "./external-data.ts";
import { fileProvisioner } from "./file-provisioner.ts";
import { ignition } from "./ignition.ts";
import { missingInterpreter } from "./missing-interpreter.ts";
import { missingScript } from "./missing-script.ts";
import { missingTool } from "./missing-tool.ts";
import { neverReturns } from "./never-returns.ts";
import { prompt } from "./prompt.ts";
import { remoteReboot } from "./remote-reboot.ts";
import { remoteScript } from "./remote-script.ts";
import type { Rule } from "./rule.ts";
import { schemaDrift } from "./schema-drift.ts";
import { secretArgument } from "./secret-argument.ts";
import { shebang } from "./shebang.ts";
import { shellSyntax } from "./shell-syntax.ts";
import { sshKey } from "./ssh-key.ts";
import { terragruntHook } from "./terragrunt-hook.ts";
import { toolFlags } from "./tool-flags.ts";
import { unquotedValue } from "./unquoted-value.ts";
import { userData } from "./user-data.ts";
import { windowsShell } from "./windows-shell.ts";

/** The more particular come first, since the first to object owns a fault. */
export const rules: readonly Rule[] = [
  crlf,
  externalData,
  execPlugin,
  terragruntHook,
  windowsShell,
  shebang,
  bashism,
  missingInterpreter,
  execBit,
  missingScript,
  missingTool,
  toolFlags,
  unquotedValue,
  shellSyntax,
  connection,
  endlessWait,
  fileProvisioner,
  ignition,
  neverReturns,
  prompt,
  remoteReboot,
  remoteScript,
  secretArgument,
  sshKey,
  userData,
  schemaDrift,
  droppedArgument,
];
