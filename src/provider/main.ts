import { serve } from "./protocol/serve.ts";

void serve({
  schema: { description: "slipway's operations as resources.", attributes: {} },
  resources: {},
  dataSources: {},
  validate: () => [],
  configure: async () => {},
});
