import { writes } from "../../core/plan/plan.ts";
import type { Cloud, Verifier } from "../../ports/cloud.ts";
import { googleAccess, type GoogleAccess } from "./api/access.ts";
import { googleEndpoint } from "./api/endpoint.ts";
import { gcpBinding } from "./binding.ts";
import { googleBroker } from "./broker/broker.ts";
import { clustersOf, googleChecks } from "./checks/checks.ts";
import type { GoogleExpectation } from "./checks/expectation/schema.ts";
import type { GoogleSeen } from "./checks/observed.ts";
import { grantKeys, isAuthoritative } from "./plan/access/authoritative.ts";
import { autoscalingCommand } from "./plan/pools/autoscaling-command.ts";
import { googleReader } from "./reader.ts";
import { googleStager } from "./stage/stager.ts";

const providers = ["google", "google-beta"];

// Google's libraries take longer to load than a summary does to make, so what needs them is loaded on first use.
const verifier: Verifier<GoogleAccess, GoogleExpectation, GoogleSeen> = {
  ...googleChecks,
  needsReading: (expected) => clustersOf(expected).length + expected.policies.length > 0,
  signIn: (access) => access.token(),
  watch: async (...args) => (await import("./api/watch.ts")).watchGoogle(...args),
};

export const gcp: Cloud<GoogleAccess> = {
  ...googleReader,
  name: "Google",
  binding: gcpBinding,
  apiDomain: "googleapis.com",
  providers: { large: providers, patient: providers },
  checkEnvironment: googleEndpoint,
  broker: googleBroker,
  access: googleAccess,
  typePrefix: "google_",
  grantKeys,
  needsFreshPlan: ({ changes }) => changes.some((change) => writes(change) && isAuthoritative(change)),
  stager: googleStager,
  autoscaling: {
    read: async (...args) => (await import("./api/autoscaling.ts")).readAutoscaling(...args),
    set: async (...args) => (await import("./api/autoscaling.ts")).setAutoscaling(...args),
    command: autoscalingCommand,
  },
  verifier,
  doctor: async (env) => (await import("./doctor/doctor.ts")).googleDoctor(env),
};
