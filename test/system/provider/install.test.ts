// `slipway provider install` with both engines, each alone on PATH.
import { appendFileSync, copyFileSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { platforms } from "../../../src/provider/install/address.ts";
import { version } from "../../../src/support/version.ts";
import { engines } from "../tools.ts";
import { buildSlipway, execute, install, lockFile, projectOf } from "./install-fixture.ts";
import type { Project } from "./project.ts";

const later = "99.0.0";
let current: string;
let upgraded: string;

beforeAll(async () => {
  [current, upgraded] = await Promise.all([buildSlipway("current"), buildSlipway("upgraded", later)]);
  for (const [slipway, name] of Object.entries({ [current]: version, [upgraded]: later })) {
    const report = `require("node:fs").writeFileSync("started", "${name} on " + process.execPath)`;
    appendFileSync(join(slipway, "dist/provider.cjs"), `\n;${report}\n`);
  }
});

function ownNode(project: Project) {
  const node = join(project.env.HOME, "my 'nöde'");
  copyFileSync(process.execPath, node);
  return node;
}

describe.each(Object.entries(engines))("under %s", (_, engine) => {
  async function lockedProject() {
    const project = await projectOf(engine, "Zoë Müller");
    await install(current, project);
    await project.run(["init"]);
    return project;
  }

  async function teammateOf(project: Project) {
    const teammate = await projectOf(engine, "José O'Neil $HOME");
    teammate.write(project.read(lockFile), lockFile);
    return teammate;
  }

  test("a lock file serves a teammate with another home, Node, NODE_OPTIONS and a plugin cache", async () => {
    const project = await lockedProject();
    expect(await project.apply()).toContain("1 added");

    const teammate = await teammateOf(project);
    const node = ownNode(teammate);
    await install(current, teammate, [], node);
    mkdirSync(join(teammate.env.HOME, "cache"));
    teammate.env.TF_PLUGIN_CACHE_DIR = join(teammate.env.HOME, "cache");
    teammate.env.NODE_OPTIONS = "--require=missing";
    await teammate.run(["init", "-lockfile=readonly"]);
    expect(await teammate.apply()).toContain("1 added");
    expect(teammate.read("started")).toBe(`${version} on ${node}`);
  });

  test("the hash that init records is every platform's", async () => {
    const project = await lockedProject();
    const recorded = project.read(lockFile);
    rmSync(join(project.dir, lockFile));
    const mirror = `-fs-mirror=${project.env.HOME}/.terraform.d/plugins`;
    const { text } = await project.run(["providers", "lock", mirror, ...platforms.map((name) => `-platform=${name}`)]);
    for (const platform of platforms) expect(text).toContain(platform);
    expect(project.read(lockFile)).toBe(recorded);
  });

  test("a lock file outlives an upgrade, and init -upgrade makes the new version the least", async () => {
    const project = await lockedProject();
    await project.apply();
    await install(upgraded, project);
    await project.emptyPlan();
    expect(project.read("started")).toContain(later);

    const newcomer = await teammateOf(project);
    expect((await install(upgraded, newcomer)).stderr).toBe("");
    await newcomer.run(["init", "-lockfile=readonly"]);
    expect(await newcomer.apply()).toContain("1 added");
    expect(newcomer.read("started")).toContain(later);

    const before = project.read(lockFile);
    await project.run(["init", "-upgrade"]);
    expect(project.read(lockFile)).toBe(before.replace(version, later));
    expect((await install(current, project)).stderr).toContain("Upgrade slipway");
    expect((await project.run(["init"], 1)).text).toContain(later);
  });

  test("the launcher turns to the Node on PATH, and says what to do without one", async () => {
    const project = await lockedProject();
    const node = ownNode(project);
    await install(current, project, [], node);
    rmSync(node);
    expect(await project.failedApply()).toContain("is gone. Run: slipway provider install");
    symlinkSync(process.execPath, join(project.env.PATH, "node"));
    expect(await project.apply()).toContain("1 added");
    rmSync(join(project.env.HOME, ".slipway"), { recursive: true });
    expect(await project.failedApply()).toContain("not installed for this user. Run: slipway provider install");
  });

  test("each piece of advice about a CLI config is needed, and together they are enough", async () => {
    const project = await projectOf(engine, "Zoë Müller");
    const configure = (...blocks: string[]) =>
      writeFileSync(join(project.env.HOME, ".terraformrc"), `provider_installation {\n${blocks.join("\n")}\n}\n`);
    // With no network at all, as the engine now looks for a registry.
    const init = () => execute("/usr/bin/unshare", ["--net", engine, "init"], { cwd: project.dir, env: project.env });
    const fails = { code: 1, stderr: expect.stringMatching(/Failed to (query|resolve)/) };

    configure("direct {}");
    const { code, stderr } = await install(current, project).catch((error) => error);
    const [mirror, direct] = stderr.match(/^ {2}\w+ \{[^}]*\}/gm);
    expect(code).toBe(1);
    configure(direct);
    await expect(init()).rejects.toMatchObject(fails);
    configure(mirror, "direct {}");
    await expect(init()).rejects.toMatchObject(fails);
    configure(mirror, direct);
    expect((await install(current, project)).stderr).toBe("");
    await init();
  });

  test("a service with no HOME finds the provider in its user's home", async () => {
    const project = await lockedProject();
    const { HOME, ...env } = project.env;
    project.write(`root:x:0:0::${HOME}:/bin/sh\n`, "passwd");
    const script = '/usr/bin/mount --bind passwd /etc/passwd; exec "$0" validate';
    const command = ["--mount", "/bin/sh", "-ec", script, engine];
    expect((await execute("/usr/bin/unshare", command, { cwd: project.dir, env })).stdout).toContain("Success");
  });

  test("--mirror fills the folder that a CLI config names", async () => {
    const project = await projectOf(engine, "Zoë Müller");
    const mirror = join(project.root, "team mirror");
    project.env.TF_CLI_CONFIG_FILE = join(project.dir, "ci.tfrc");
    project.write(`provider_installation {\n  filesystem_mirror {\n    path = "${mirror}"\n  }\n}\n`, "ci.tfrc");
    expect((await install(current, project, ["--mirror", mirror])).stderr).toBe("");
    await project.run(["init"]);
    await project.run(["validate"]);
  });

  test("OpenTofu's XDG folder stays in use", async () => {
    const project = await projectOf(engine, "Zoë Müller");
    project.env.XDG_CONFIG_HOME = join(project.env.HOME, ".config");
    mkdirSync(join(project.env.XDG_CONFIG_HOME, "opentofu"), { recursive: true });
    await install(current, project);
    expect(existsSync(join(project.env.HOME, ".terraform.d"))).toBe(false);
    await project.run(["init"]);
    await project.run(["validate"]);
  });
});
