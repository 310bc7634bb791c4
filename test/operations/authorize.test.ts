import fc from "fast-check";
import { expect, test } from "vitest";
import { dropInFile, keyLineProblem, keysIn, mainFile, withKeys } from "../../src/operations/keys/key-lines.ts";

const keyOf = (byte: number, type = "ssh-ed25519") => {
  const parts = [Buffer.from(type), Buffer.alloc(32, byte)];
  return `${type} ${Buffer.concat(parts.flatMap((part) => [Buffer.from([0, 0, 0, part.length]), part])).toString("base64")}`;
};
const pool = [1, 2, 3, 4].map((byte) => keyOf(byte)).concat(keyOf(5, "sk-ssh-ed25519@openssh.com"));

test.each([
  [`${keyOf(1)} ana@laptop\r\n`, undefined],
  [pool[4], undefined],
  [`from="10.0.0.1" ${keyOf(1)}`, "options are not supported"],
  [`${keyOf(1)}\n${keyOf(2)}`, "one key on one line"],
  [keyOf(1).slice(0, -8), "cut short"],
  ["-----BEGIN OPENSSH PRIVATE KEY-----", "is a private key"],
])("%j as a key", (line, problem) => {
  expect(keyLineProblem(line)).toEqual(problem && expect.stringContaining(problem));
});

test("keys come and go in any files, and all else keeps its place", () => {
  const key = fc.constantFrom(...pool);
  const line = fc.tuple(fc.constantFrom("", "# ", 'command="a b" '), key, fc.constantFrom("", " me", " me\r"));
  const text = fc.tuple(fc.array(line.map((parts) => parts.join(""))), fc.constantFrom("", "\n"));
  const file = text.map(([lines, end]) => lines.join("\n") + end);
  const keys = fc.array(key);
  fc.assert(
    fc.property(file, file, keys, keys, keys, (main, ignition, first, second, revoke) => {
      const found = new Map([
        [mainFile, main],
        ["authorized_keys.d/ignition", ignition],
        [dropInFile, ""],
      ]);
      const files = withKeys(withKeys(found, first, []), second, revoke);

      const ours = [...first, ...second, ...revoke];
      const others = keysIn(found)
        .map(({ publicKey }) => publicKey)
        .filter((one) => !ours.includes(one));
      const expected = [...new Set(second)].map((one) => [one, true]).concat(others.map((one) => [one, false]));
      expect(
        keysIn(files)
          .map(({ publicKey, managed }) => [publicKey, managed])
          .sort(),
      ).toEqual(expected.sort());
      expect(withKeys(files, second, revoke)).toEqual(files);

      const foreign = (text = "") =>
        text.split("\n").filter((one) => one.startsWith("#") || others.some((other) => one.includes(other)));
      for (const [path, text] of found) expect(foreign(files.get(path))).toEqual(foreign(text));
    }),
    { seed: 5, numRuns: 300 },
  );
});
