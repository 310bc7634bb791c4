// The library. Its declarations are written from the definitions by scripts/build/library.ts.
import type * as z from "zod";
import { authorize as authorizeOperation } from "./operations/authorize.ts";
import type { CallOptions, SessionOptions } from "./operations/calls.ts";
import * as cluster from "./operations/cluster.ts";
import type { InputSchema, Operation } from "./operations/define.ts";
import { installOs as installOsOperation } from "./operations/install-os.ts";
import { newHostKey as newHostKeyOperation } from "./operations/new-host-key.ts";
import { reboot as rebootOperation } from "./operations/reboot.ts";
import { run as runOperation } from "./operations/run.ts";
import { Session } from "./operations/session.ts";
import { upload as uploadOperation } from "./operations/upload.ts";
import { wait as waitOperation } from "./operations/wait.ts";

export { OperationError } from "./support/errors.ts";

/** Calls that are given the same session share its SSH connections, until it is closed. */
export function createSession(options?: SessionOptions): Session {
  return new Session(options);
}

function callable<I extends InputSchema, O extends z.ZodObject>(
  operation: Operation<I, O>,
): (input: z.input<I>, options?: CallOptions & { readonly session?: Session }) => Promise<z.output<O>> {
  return async (input, { session: shared, signal, onEvent } = {}) => {
    const session = shared ?? new Session();
    try {
      return await session.execute(operation, input, { signal, onEvent });
    } finally {
      if (!shared) await session.close();
    }
  };
}

export const run = callable(runOperation);
export const upload = callable(uploadOperation);
export const reboot = callable(rebootOperation);
export const installOs = callable(installOsOperation);
export const wait = callable(waitOperation);
export const authorize = callable(authorizeOperation);
export const newHostKey = callable(newHostKeyOperation);
export const clusterApply = callable(cluster.clusterApply);
export const clusterPlan = callable(cluster.clusterPlan);
export const clusterReset = callable(cluster.clusterReset);
export const clusterKubeconfig = callable(cluster.clusterKubeconfig);
export const clusterBackup = callable(cluster.clusterBackup);
export const clusterRestore = callable(cluster.clusterRestore);
