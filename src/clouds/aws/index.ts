import type { Cloud } from "../../ports/cloud.ts";
import { type AwsAccess, awsAccess } from "./api/access.ts";
import { awsEndpoint } from "./api/endpoint.ts";
import { awsBinding } from "./binding.ts";
import { awsBroker } from "./broker/broker.ts";
import { awsChecks, needsReading } from "./checks/checks.ts";
import type { AwsExpectation } from "./checks/expectation/schema.ts";
import type { AwsSeen } from "./checks/observed.ts";
import { grantKeys, needsFreshPlan } from "./plan/access/authoritative.ts";
import { limitsCommand } from "./plan/groups/limits-command.ts";
import { awsReader } from "./reader.ts";
import { awsStager } from "./stage/stager.ts";

const nothingSeen: AwsSeen = { clusters: [], access: {}, elapsedMs: 0, listedAtMs: new Map() };

export const aws: Cloud<AwsAccess> = {
  ...awsReader,
  name: "AWS",
  binding: awsBinding,
  isOptIn: true,
  providers: { large: [], patient: [] },
  checkEnvironment: awsEndpoint,
  broker: awsBroker,
  access: awsAccess,
  typePrefix: "aws_",
  grantKeys,
  needsFreshPlan,
  stager: awsStager,
  autoscaling: {
    read: async (...args) => (await import("./api/autoscaling.ts")).readAutoscaling(...args),
    set: async (...args) => (await import("./api/autoscaling.ts")).setAutoscaling(...args),
    command: limitsCommand,
  },
  verifier: {
    ...awsChecks,
    needsReading,
    signIn: (access) => access.identity().caller(),
    watch: async (expected: AwsExpectation, access, signal) => {
      if (!access) return async () => ({ seen: { ...nothingSeen, isUnbound: true }, isSettling: false });
      if (!needsReading(expected)) return async () => ({ seen: nothingSeen, isSettling: false });
      return (await import("./api/watch.ts")).watchAws(expected, access, signal);
    },
  },
  doctor: async (env) => (await import("./doctor/doctor.ts")).awsDoctor(env),
};
