import { authorize } from "./authorize.ts";
import type { Operation } from "./define.ts";
import { installOs } from "./install-os.ts";
import { newHostKey } from "./new-host-key.ts";
import { reboot } from "./reboot.ts";
import { run } from "./run.ts";
import { upload } from "./upload.ts";
import { wait } from "./wait.ts";

/** Every operation. The provider and the reference pages offer what is listed here. */
export const operations: readonly Operation[] = [run, upload, reboot, installOs, wait, authorize, newHostKey];
