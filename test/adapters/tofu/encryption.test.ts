import fc from "fast-check";
import { expect, test } from "vitest";
import { encryptionSetting, namesEncryption } from "../../../src/adapters/tofu/encryption.ts";

test.each([
  ["terraform {\n encryption {\n plan { enforced = true }\n }\n}", true],
  ['{"terraform":{"encryption":[{"plan":{"enforced":true}}]}}', true],
  ['resource "google_storage_bucket" "a" {\n encryption {\n }\n}', false],
])("%j names encryption: %s", (source, want) => {
  expect(namesEncryption(source)).toBe(want);
});

test("a binding loses its plan block and nothing else, whatever its passphrase holds", async () => {
  const own = await encryptionSetting();
  const passphrase = fc
    .array(fc.constantFrom("plan {", "}", '"', "\\", "#", "\n", "é", "😀", " "))
    .map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(passphrase, async (secret) => {
      const before = `# plan {\nkey_provider "pbkdf2" "a" {\n passphrase = ${JSON.stringify(secret)}\n}\n`;
      const after = "\nstate { enforced = true }\n";
      const plan = "plan {\n enforced = true\n fallback { method = method.aes_gcm.old }\n}";
      expect(await encryptionSetting(before + plan + after)).toBe(before + after + own);
    }),
  );
});
