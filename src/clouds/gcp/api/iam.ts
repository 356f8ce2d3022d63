import { z } from "zod";
import type { Reading } from "../../../core/checks/reading.ts";
import type { PolicyOwner } from "../checks/readings.ts";
import { type Grant, policyGrants } from "../plan/access/grant.ts";
import { address, type Caller, readJson } from "./rest.ts";

const policy = z.record(z.string(), z.json()).transform(policyGrants);

export function readPolicy(caller: Caller, owner: PolicyOwner): Promise<Reading<Grant[]>> {
  return readJson(caller, policyRequest(owner), policy);
}

// Below version 3, Google hides conditions and renames the roles that have them.
function policyRequest({ kind, id }: PolicyOwner): { url: string; body?: object } {
  const body = { options: { requestedPolicyVersion: 3 } };
  switch (kind) {
    case "project":
      return { url: address`https://cloudresourcemanager.googleapis.com/v1/projects/${id}:getIamPolicy`, body };
    case "folder":
      return { url: address`https://cloudresourcemanager.googleapis.com/v3/folders/${id}:getIamPolicy`, body };
    case "storage_bucket":
      return { url: address`https://storage.googleapis.com/storage/v1/b/${id}/iam?optionsRequestedPolicyVersion=3` };
    case "service_account": {
      // Google takes `-` for any project, but a binding's reach can be judged only where the address names one.
      const project = /@([^.]+)\.iam\.gserviceaccount\.com$/.exec(id)?.[1] ?? "-";
      const account = address`https://iam.googleapis.com/v1/projects/${project}/serviceAccounts/${id}`;
      return { url: `${account}:getIamPolicy?options.requestedPolicyVersion=3`, body: {} };
    }
  }
}
