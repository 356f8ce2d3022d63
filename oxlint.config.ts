import { defineConfig } from "oxlint";

/** Top first. A folder imports only those in later rows. */
const layers = [
  ["cli"],
  ["demo"],
  ["server", "doctor"],
  ["worker"],
  ["commands"],
  ["runs"],
  ["runner", "clouds", "forges"],
  ["drivers"],
  ["adapters"],
  ["ports"],
  ["core"],
];

/** The same for the folders of core. */
const coreLayers = [
  ["report"],
  ["gates"],
  ["approval"],
  ["record"],
  ["drain"],
  ["checks"],
  ["summary", "stage"],
  ["fingerprint", "manifests", "steps"],
  ["fit"],
  ["kube"],
  ["plan", "diagnosis"],
  ["roots", "egress", "owners", "links", "command-syntax"],
  ["config"],
  ["paths", "model", "markdown"],
  ["text"],
];

function notAbove(rows, folder) {
  const barred = rows.slice(0, rows.findIndex((row) => row.includes(folder)) + 1).flat();
  const names = barred.filter((name) => name !== folder).join("|");
  return { regex: `^(\\.\\./)+(${names})/`, message: "Imports run down the layers, never up or across." };
}

const insidePlugins = { regex: "/(clouds|forges)/[^/]+/", message: "Only its list imports a plug-in." };
const plugins = { regex: "/(clouds|forges)/", message: "Take it as an argument. Only entry points import the lists." };
const inputOutput = {
  regex:
    "^(execa|probot|@octokit/.*|google-auth-library|@google-cloud/.*|node:(fs|fs/promises|http|https|net|tls|child_process|os|process))$",
  message: "This folder is pure: do I/O in an adapter, or in a cloud's api/.",
};
const cloudEdges = { regex: "^(\\.\\./)+(adapters|api|broker)/", message: inputOutput.message };

/** A later entry replaces an earlier one for the files that both match. */
const imports = [
  ["{src/cli,src/demo,scripts}/**", [insidePlugins]],
  ...layers.slice(2).flatMap((row) => row.map((name) => [`src/${name}/**`, [notAbove(layers, name), plugins]])),
  ["src/runner/process/main.ts", [notAbove(layers.with(6, ["runner"]), "runner"), insidePlugins]],
  ["src/clouds/*/{plan,families,checks,stage}/**", [notAbove(layers, "clouds"), inputOutput, cloudEdges]],
  ...coreLayers
    .flat()
    .map((name) => [`src/core/${name}/**`, [notAbove(layers, "core"), notAbove(coreLayers, name), inputOutput]]),
];

export default defineConfig({
  plugins: ["typescript", "unicorn", "oxc", "import"],
  categories: { correctness: "error" },
  ignorePatterns: ["dist", "**/fixtures"],
  rules: {
    eqeqeq: "error",
    "no-empty": "error",
    "no-control-regex": "off",
    "import/no-cycle": "error",
    "typescript/no-explicit-any": "error",
    "typescript/no-floating-promises": "error",
    "typescript/no-misused-promises": "error",
    "typescript/return-await": ["error", "error-handling-correctness-only"],
  },
  overrides: [
    {
      files: ["src/**"],
      rules: {
        "typescript/explicit-module-boundary-types": "error",
        "typescript/no-non-null-assertion": "error",
        "typescript/no-unsafe-assignment": "error",
        "typescript/no-unsafe-argument": "error",
        "typescript/no-unsafe-member-access": "error",
        "typescript/no-unsafe-return": "error",
        "typescript/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
      },
    },
    ...imports.map(([files, patterns]) => ({
      files: [files],
      rules: { "no-restricted-imports": ["error", { patterns }] },
    })),
  ],
});
