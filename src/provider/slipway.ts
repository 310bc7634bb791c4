import type { Operation } from "../operations/define.ts";
import { bootstrapKeyResource } from "./bootstrap-key.ts";
import { checkKeys, identityDataSource } from "./identity.ts";
import { holdsCredential, providerArguments } from "./mapping/attributes.ts";
import { Binding } from "./mapping/binding.ts";
import { dataSourceOf } from "./mapping/data-source.ts";
import { type InputCheck, OperationResource } from "./mapping/resource.ts";
import { Runtime } from "./mapping/runtime.ts";
import type { Provider } from "./protocol/provider.ts";

/** The provider that offers these operations. */
export function slipwayProvider(operations: readonly Operation[]): Provider {
  const runtime = new Runtime();
  const bindings = operations.map((operation) => new Binding(operation, runtime));
  const harmless = bindings.filter(({ operation }) => operation.resource?.dataSource);
  const fleeting = bindings.filter(({ operation }) => operation.resource?.ephemeral);
  const lasting = bindings.filter((binding) => !fleeting.includes(binding));
  const checkCredentials: InputCheck = (input, call) => checkKeys(runtime, input, call);
  return {
    schema: {
      description: "Credentials go here, where they reach neither state nor a plan.",
      attributes: providerArguments(bindings.flatMap(({ inputs }) => inputs).filter(holdsCredential)),
    },
    resources: {
      ...Object.fromEntries(lasting.map((binding) => [binding.name, new OperationResource(binding, checkCredentials)])),
      slipway_bootstrap_key: bootstrapKeyResource,
    },
    dataSources: {
      ...Object.fromEntries(harmless.map((binding) => [binding.name, dataSourceOf(binding)])),
      slipway_identity: identityDataSource(runtime),
    },
    ephemerals: Object.fromEntries(fleeting.map((binding) => [binding.name, dataSourceOf(binding)])),
    validate: () => [],
    async configure(config) {
      runtime.providerBlock = config;
    },
    close: () => runtime.close(),
  };
}
