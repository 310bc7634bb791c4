import { decode, ExtData, encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Type } from "../../src/provider/protocol/schema.ts";
import { decodeValues, encodeValues, mapValues, unknown } from "../../src/provider/protocol/values.ts";
import { masked } from "../../src/support/secrets.ts";

const attributesOf = (types: Record<string, Type>) =>
  mapValues(types, (type) => ({ type, description: "", presence: "optional" as const }));

const { type: types } = fc.letrec<{ type: Type }>((tie) => ({
  type: fc.oneof(
    { maxDepth: 3 },
    fc.record({ kind: fc.constantFrom("string", "number", "bool") }),
    fc.record({ kind: fc.constantFrom("list", "map"), element: tie("type") }),
    fc.record({ a: tie("type"), b: tie("type") }).map((inner) => ({ kind: "object", attributes: attributesOf(inner) })),
  ),
}));

function valuesOf(type: Type) {
  const key = fc.string({ unit: "grapheme" }).filter((text) => text !== "__proto__");
  const known = {
    string: () => fc.string({ unit: "grapheme", maxLength: 300 }),
    number: () => fc.double({ noNaN: true }).filter((number) => !Object.is(number, -0)),
    bool: () => fc.boolean(),
    list: () => fc.array(valuesOf(type.element), { maxLength: 3 }),
    map: () => fc.dictionary(key, valuesOf(type.element), { maxKeys: 3 }),
    object: () => fc.record(mapValues(type.attributes, (attribute) => valuesOf(attribute.type))),
  }[type.kind]();
  return fc.oneof({ arbitrary: known, weight: 6 }, fc.constantFrom(null, unknown));
}

test("any value of any type survives the wire", () => {
  const cases = types.chain((type) => fc.tuple(fc.constant(attributesOf({ it: type })), valuesOf(type)));
  fc.assert(
    fc.property(cases, ([attributes, it]) => {
      expect(decodeValues(encodeValues({ it }, attributes), attributes)).toEqual({ it });
    }),
    { seed: 4, numRuns: 300 },
  );
});

test("text that starts with a byte order mark keeps it, however long it is", () => {
  const attributes = attributesOf({ it: { kind: "string" } });
  for (const it of ["\ufeffshort", `\ufeff${"long".repeat(500)}`]) {
    expect(decodeValues(encodeValues({ it }, attributes), attributes)).toEqual({ it });
  }
});

test("a refined unknown is unknown, and the answer has exactly the schema's attributes", () => {
  const attributes = attributesOf({ a: { kind: "string" }, b: { kind: "number" } });
  const refined = encode({ a: new ExtData(12, encode({ 1: false })), b: "0.1" });
  expect(decodeValues(refined, attributes)).toEqual({ a: unknown, b: 0.1 });
  expect(decode(encodeValues({ a: "x", dropped: 1 }, attributes))).toEqual({ a: "x", b: null });
});

test.each([
  ["token abcd, again abcd", ["abcd"], "token (sensitive), again (sensitive)"],
  ["abcdef", ["abcd", "cdef"], "(sensitive)"],
  ["second line\r\nend", ["first line\nsecond line\n"], "(sensitive)\r\nend"],
  ["1 of 2", ["1", ""], "1 of 2"],
])("%j with the secrets %j is shown as %j", (text, secrets, shown) => {
  expect(masked(text, secrets)).toBe(shown);
});
