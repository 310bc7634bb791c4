import type { Operation } from "./define.ts";

/** Every operation. The provider and the reference pages offer what is listed here. */
export const operations: readonly Operation[] = [];
