import { onTestFinished, vi } from "vitest";
import { folderWith } from "./local-servers.ts";

/**
 * The vendors' libraries read `process.env`. For one test it holds these cloud variables and no others, and a home of
 * its own. Gives the options for `waitFor`.
 */
export function cloudEnvironment(variables: Record<string, string>, files: Record<string, string> = {}) {
  const cwd = folderWith(files);
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of Object.keys(process.env)) {
    if (/^(AWS_|GOOGLE_|GCLOUD_|GCE_|CLOUDSDK_|APPDATA$)|_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  }
  const inHome = Object.entries({ HOME: "~", USERPROFILE: "~", ...variables });
  for (const [name, value] of inHome) vi.stubEnv(name, value.replace(/^~/, cwd));
  return { cwd, env: process.env };
}

/** Moves the clock of slipway and of the stand-ins on, for the rest of the test. */
export function skipMinutes(minutes: number) {
  const now = Date.now();
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true, now: now + minutes * 60_000 });
  onTestFinished(() => void vi.useRealTimers());
}

/** For `onWaiting`: takes each step once the wait has failed in the way that it names. `done` counts them. */
export function script(...steps: [seen: RegExp, action: () => unknown][]) {
  const progress = {
    done: 0,
    onWaiting({ layer, seen }) {
      if (steps[progress.done]?.[0].test(`${layer}: ${seen}`)) return steps[progress.done++][1]();
    },
  };
  return progress;
}
