/** The sandbox sets these itself, or they decide what runs in it and where its calls go. */
export const sandboxVariables =
  /^(PATH|HOME|TMPDIR|SHELL|BASH_ENV|GODEBUG|(HTTPS?|ALL|NO|KUBE)_PROXY(_URL)?|SSL_CERT_\w+|CURL_CA_BUNDLE|(LD|GIT|TF_CLI|TF_PLUGIN)_\w+|TF_LOG\w*|NODE_(OPTIONS|EXTRA_CA_CERTS)|TF_(DATA_DIR|WORKSPACE|INPUT|IN_AUTOMATION|REATTACH_PROVIDERS))$/i;

/** What the operator may set and a repository may not: how the engines run, and what they trust and encrypt with. */
const operatorVariables =
  /^(ENV|(SHELL|BASH)OPTS|PS4|GLIBC_TUNABLES|GCONV_PATH|USER|LANG|GO(GC|MEMLIMIT)|CHECKPOINT_DISABLE|\w+_CA_BUNDLE|(TG|TERRAGRUNT|TOFU|TERRAFORM|XDG|TF_TOKEN|TF_ENCRYPTION|TF_TEMP_LOG|TF_DISABLE|TF_STATE|TF_FORCE)(_\w*)?)$/i;

/** Whether a root's `env` may have this name. A binding's variables and a cloud's are refused when the root is planned. */
export function mayRootSet(name: string): boolean {
  return /^[A-Za-z_][\w-]*$/.test(name) && !sandboxVariables.test(name) && !operatorVariables.test(name);
}
