// What can be said of modules/hetzner-cluster without a server.
import { describe, expect, test } from "vitest";
import { engines } from "../tools.ts";
import { copyWithCrlf, hetznerProject } from "./hetzner.ts";

describe.each(Object.entries(engines))("%s", (_, engine) => {
  test("passes the module's own tests", async () => {
    const { project } = await hetznerProject(engine);
    copyWithCrlf("modules/hetzner-cluster", project.dir);
    copyWithCrlf("modules/hetzner-node", `${project.root}/hetzner-node`);
    await project.init();
    expect((await project.run(["test"])).text).toMatch(/Success! [1-9]\d+ passed, 0 failed/);
  });
});
