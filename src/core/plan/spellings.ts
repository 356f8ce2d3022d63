/** Below this, a part of a secret or of its encoding would match innocent text. */
const minPartLength = 8;

/** The forms in which providers, shells and logs copy a secret. */
export function spellings(secret: string): string[] {
  // Some APIs keep names and e-mail addresses in lower case, and ids repeat them so.
  const copies = [secret, ...base64Forms(secret), ...(secret.length >= minPartLength ? [secret.toLowerCase()] : [])];
  if (/^[\w.-]+$/.test(secret)) return copies;
  const json = escaped(secret);
  const url = encodeURIComponent(secret.toWellFormed());
  // Go escapes more than JavaScript does, in both.
  const goJson = json.replace(/[<>&\u2028\u2029]/g, (character) => `\\u${hex(character).padStart(4, "0")}`);
  const goUrl = url.replace(/[!'()*]/g, (character) => `%${hex(character).toUpperCase()}`);
  const hcl = json.replace(/([$%])\{/g, "$1$1{");
  const yaml = secret.replaceAll("'", "''");
  // Logs indent or prefix each line of a long value.
  const lines = secret.split(/[\r\n]+/).map((line) => line.trim());
  const escapes = [json, goJson, hcl, yaml, escaped(json), escaped(goJson), url, goUrl, goUrl.replaceAll("%20", "+")];
  const longLines = lines.filter((line) => line.length >= minPartLength);
  return [...copies, secret.trim(), ...escapes, ...longLines];
}

/** Inside a longer text, such as `user:password`, a secret's encoding depends on its offset modulo three. */
function base64Forms(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const inner = [0, 1, 2]
    .map((skipped) => bytes.toString("base64", skipped, bytes.length - ((bytes.length - skipped) % 3)))
    .filter((form) => form.length >= minPartLength);
  const forms = [bytes.toString("base64"), ...inner];
  const urlSafe = forms
    .filter((form) => /[+/]/.test(form))
    .map((form) => form.replaceAll("+", "-").replaceAll("/", "_"));
  return [...forms, ...urlSafe];
}

/** A JSON document inside a JSON string or an address has been through this twice. */
function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function hex(character: string): string {
  return character.charCodeAt(0).toString(16);
}
