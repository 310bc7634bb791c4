// Makes a fresh clone ready to run. Plain JavaScript, since it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";

/** Its output goes to stderr, to keep a JSON report on stdout clean. */
function npm(...args) {
  // A global install from a Git URL passes its own settings down, and then installs nothing here.
  const here = ["--global=false", "--location=project", `--prefix=${process.cwd()}`];
  const { status } = spawnSync(process.execPath, [process.env.npm_execpath, ...args, ...here], {
    stdio: ["ignore", 2, 2],
  });
  if (status !== 0) process.exit(status ?? 1);
}

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const installed = modified("node_modules/.package-lock.json");
// Within an install, the lock file may have just been written.
const wanted = process.env.npm_lifecycle_event === "prepare" ? 1 : modified("package-lock.json");

if (installed < wanted) npm("ci", "--include=dev", "--ignore-scripts", "--loglevel=error");
npm("run", "--silent", "build");
