import { bashism } from "./bashism.ts";
import { crlf } from "./crlf.ts";
import { execBit } from "./exec-bit.ts";
import { execPlugin } from "./exec-plugin.ts";
import { externalData } from "./external-data.ts";
import { missingInterpreter } from "./missing-interpreter.ts";
import { missingScript } from "./missing-script.ts";
import { missingTool } from "./missing-tool.ts";
import type { Rule } from "./rule.ts";
import { shebang } from "./shebang.ts";
import { shellSyntax } from "./shell-syntax.ts";
import { toolFlags } from "./tool-flags.ts";
import { windowsShell } from "./windows-shell.ts";

/** The more particular come first, since the first to object owns a fault. */
export const rules: readonly Rule[] = [
  crlf,
  externalData,
  execPlugin,
  windowsShell,
  shebang,
  bashism,
  missingInterpreter,
  execBit,
  missingScript,
  missingTool,
  toolFlags,
  shellSyntax,
];
