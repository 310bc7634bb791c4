// `npm start` shows a report on the bundled example, and `npm start DIR` checks that folder.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

const given = process.argv.slice(2);
const showsExample = given.length === 0;
const args = showsExample ? [resolve("examples/classic-faults"), "--host", "alpine,linux"] : given;

// npm runs scripts from the package's folder, but a relative path is meant from where it was typed.
const cwd = process.env.INIT_CWD;
const { status } = spawnSync(process.execPath, [resolve("dist/slipway.js"), "check", ...args], {
  cwd,
  stdio: "inherit",
});

if (showsExample && status === 1) {
  console.log("\nThat was examples/classic-faults, where the faults are on purpose. To check your own: npm start DIR");
} else process.exitCode = status ?? 2;
