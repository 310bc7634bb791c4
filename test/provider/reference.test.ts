import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { providerReference, providerReferencePath } from "../../scripts/provider-reference.ts";

/** The formatter pads the tables. */
const unpadded = (page: string) => page.replace(/ +/g, " ").replace(/-{3,}/g, "---").replace(/\n+/g, "\n");

test(`${providerReferencePath} is up to date (npm run reference)`, () => {
  expect(unpadded(readFileSync(providerReferencePath, "utf8"))).toBe(unpadded(providerReference()));
});
