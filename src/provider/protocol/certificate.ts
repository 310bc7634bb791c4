import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";
import {
  Set as AsnSet,
  BitString,
  Constructed,
  fromBER,
  GeneralizedTime,
  Integer,
  ObjectIdentifier,
  OctetString,
  Primitive,
  Sequence,
  Utf8String,
} from "asn1js";

export interface ServerIdentity {
  readonly certificate: X509Certificate;
  readonly privateKeyPem: string | Buffer;
}

const oid = { ecdsaWithSha256: "1.2.840.10045.4.3.2", commonName: "2.5.4.3", subjectAltName: "2.5.29.17" };
const contextSpecific = 3;

/**
 * A self-signed certificate (RFC 5280, section 4.1) for the name that the engine expects. The engine trusts exactly
 * these bytes and the key ends with the process, so the dates are wide enough for any clock.
 */
export function newServerIdentity(): ServerIdentity {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const algorithm = sequence(identifier(oid.ecdsaWithSha256));
  const commonName = sequence(identifier(oid.commonName), new Utf8String({ value: "localhost" }));
  const name = sequence(new AsnSet({ value: [commonName] }));
  const dnsName = new Primitive({
    idBlock: { tagClass: contextSpecific, tagNumber: 2 },
    valueHex: Buffer.from("localhost"),
  });
  const altNames = sequence(identifier(oid.subjectAltName), new OctetString({ valueHex: sequence(dnsName).toBER() }));
  const contents = sequence(
    tagged(0, new Integer({ value: 2 })), // X.509 version 3
    new Integer({ value: 1 }), // serial number
    algorithm,
    name, // issuer
    sequence(time("19700101000000Z"), time("99991231235959Z")),
    name, // subject
    fromBER(publicKey.export({ type: "spki", format: "der" })).result,
    tagged(3, sequence(altNames)),
  );
  const signature = new BitString({ valueHex: sign("sha256", Buffer.from(contents.toBER()), privateKey) });
  return {
    certificate: new X509Certificate(Buffer.from(sequence(contents, algorithm, signature).toBER())),
    privateKeyPem: privateKey.export({ type: "pkcs8", format: "pem" }),
  };
}

type Element = Sequence["valueBlock"]["value"][number];

function sequence(...value: Element[]): Sequence {
  return new Sequence({ value });
}

function tagged(tagNumber: number, element: Element): Constructed {
  return new Constructed({ idBlock: { tagClass: contextSpecific, tagNumber }, value: [element] });
}

function identifier(value: string): ObjectIdentifier {
  return new ObjectIdentifier({ value });
}

function time(value: string): GeneralizedTime {
  return new GeneralizedTime({ value });
}
