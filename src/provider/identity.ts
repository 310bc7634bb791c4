// The provider's own SSH key: shown to modules, and checked before anything is created.
import { fieldsOf } from "../operations/fields.ts";
import { sshSchema } from "../operations/remote/schema.ts";
import type { Credentials, Keyring } from "../ssh/credentials.ts";
import { fingerprint } from "../ssh/public-key.ts";
import { credentialsNotKnown } from "./mapping/data-source.ts";
import type { Runtime } from "./mapping/runtime.ts";
import { attributeOf, toInput } from "./mapping/translate.ts";
import type { Call, DataSource } from "./protocol/provider.ts";
import type { Attribute, Type } from "./protocol/schema.ts";
import { isWhollyKnown, type Values } from "./protocol/values.ts";

const string: Type = { kind: "string" };
const computed = (type: Type, description: string): Attribute => ({ type, description, presence: "computed" });

export function identityDataSource(runtime: Runtime): DataSource {
  return {
    schema: {
      description: "The public half of the provider's SSH key, to put on new servers.",
      attributes: {
        public_key: computed(string, "The key that is offered first, as a line for `authorized_keys`."),
        fingerprint: computed(string, "That key's fingerprint, as `ssh-keygen -l` prints it: `SHA256:...`."),
        public_keys: computed(
          { kind: "list", element: string },
          "Every key that is offered. There can be several when the provider block names none.",
        ),
      },
    },
    validate: () => [],
    async read(_, call) {
      const credentials = sshCredentials(runtime);
      if (!isWhollyKnown(credentials)) throw credentialsNotKnown("slipway_identity");
      const { identities } = await loadKeys(runtime, credentials, "slipway_identity", call);
      const keys = identities.map(({ publicKey }) => publicKey);
      const [first = ""] = keys;
      return { public_key: first, fingerprint: fingerprint(first).replace(/^\S+ /, ""), public_keys: keys };
    },
  };
}

function sshCredentials(runtime: Runtime): Values {
  const credentialFields = fieldsOf(sshSchema).filter((field) => field.credential);
  return toInput(credentialFields, {}, attributeOf(runtime.providerBlock, "ssh"));
}

function loadKeys(runtime: Runtime, credentials: Credentials, subject: string, call: Call): Promise<Keyring> {
  return runtime.perform({ subject, call, timeout: "1m" }, async (context) =>
    (await context.ssh()).keyring(credentials, context),
  );
}
