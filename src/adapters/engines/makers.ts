import type { Release } from "../../core/model/root.ts";

type Maker = {
  /** Of its releases. */
  url: string;
  /** Of its key under `keys/`, as the maker publishes it. */
  fingerprint: string;
  /** `archive` is a zip file that holds `program`. All lie in `folder`, below `url`. */
  files(version: string, arch: string): Record<"folder" | "sums" | "signature" | "archive" | "program", string>;
};

export const makers: Record<Release["kind"], Maker> = {
  tofu: {
    url: "https://github.com/opentofu/opentofu/releases/download",
    fingerprint: "E3E6E43D84CB852EADB0051D0C0AF313E5FD9F80",
    files: (version, arch) => ({
      folder: `v${version}`,
      sums: `tofu_${version}_SHA256SUMS`,
      signature: `tofu_${version}_SHA256SUMS.gpgsig`,
      archive: `tofu_${version}_linux_${arch}.zip`,
      program: "tofu",
    }),
  },
  terraform: {
    url: "https://releases.hashicorp.com/terraform",
    fingerprint: "C874011F0AB405110D02105534365D9472D7468F",
    files: (version, arch) => ({
      folder: version,
      sums: `terraform_${version}_SHA256SUMS`,
      // The plain `.sig` of an old release is by a key that was revoked.
      signature: `terraform_${version}_SHA256SUMS.72D7468F.sig`,
      archive: `terraform_${version}_linux_${arch}.zip`,
      program: "terraform",
    }),
  },
  terragrunt: {
    url: "https://github.com/gruntwork-io/terragrunt/releases/download",
    fingerprint: "68C80F86DF98E710C0F22E2E577774ACA847CC49",
    files: (version, arch) => ({
      folder: `v${version}`,
      sums: "SHA256SUMS",
      signature: "SHA256SUMS.gpgsig",
      archive: `terragrunt_linux_${arch}.zip`,
      program: `terragrunt_linux_${arch}`,
    }),
  },
};
