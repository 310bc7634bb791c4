import type { Operation } from "./define.ts";
import { wait } from "./wait.ts";

/** Every operation. The provider and the reference pages offer what is listed here. */
export const operations: readonly Operation[] = [wait];
