import "reflect-metadata";
import { createPublicKey, generateKeyPairSync, webcrypto } from "node:crypto";
import * as x509 from "@peculiar/x509";
import { isAddress } from "../../core/config/hosts.ts";

/** A CA's certificate and private key, and the private key of every host that it vouches for, all in PEM. */
export type Issuer = { caPem: string; caKey: string; hostKey: string };

const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const caName = "CN=leadline proxy";
const dayMs = 86_400_000;

export async function createIssuer(): Promise<Issuer> {
  const [caKey, hostKey] = [newKey(), newKey()];
  const ca = await sign(caKey, caName, caKey, [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    await x509.SubjectKeyIdentifierExtension.create(publicPart(caKey)),
  ]);
  return { caPem: `${ca}\n`, caKey, hostKey };
}

export async function issue({ caKey, hostKey }: Issuer, host: string): Promise<string> {
  return sign(caKey, "O=leadline", hostKey, [
    new x509.SubjectAlternativeNameExtension([{ type: isAddress(host) ? "ip" : "dns", value: host }]),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
    await x509.AuthorityKeyIdentifierExtension.create(publicPart(caKey)),
  ]);
}

async function sign(caKey: string, subject: string, subjectKey: string, extensions: x509.Extension[]): Promise<string> {
  const pkcs8 = x509.PemConverter.decodeFirst(caKey);
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: caName,
    publicKey: publicPart(subjectKey),
    signingKey: await webcrypto.subtle.importKey("pkcs8", pkcs8, algorithm, false, ["sign"]),
    signingAlgorithm: algorithm,
    notBefore: new Date(Date.now() - dayMs),
    notAfter: new Date(Date.now() + 365 * dayMs),
    extensions,
  });
  return certificate.toString("pem");
}

function newKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: algorithm.namedCurve });
  return privateKey.export({ type: "pkcs8", format: "pem" }).toString();
}

function publicPart(privateKey: string): x509.PublicKey {
  return new x509.PublicKey(createPublicKey(privateKey).export({ type: "spki", format: "pem" }).toString());
}
