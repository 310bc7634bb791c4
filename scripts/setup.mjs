// Makes a fresh clone ready to run. Plain JavaScript, since it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const installed = modified("node_modules/.package-lock.json") >= modified("package-lock.json");

// `npm ci` builds too, through `prepare`. Its output goes to stderr, to keep a JSON report on stdout clean.
const args = installed ? ["run", "--silent", "build"] : ["ci", "--include=dev", "--loglevel=error"];
const { status } = spawnSync(process.execPath, [process.env.npm_execpath, ...args], { stdio: ["ignore", 2, 2] });
process.exit(status ?? 1);
