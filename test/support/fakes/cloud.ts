import { locationOf } from "./root-config.ts";

/** The states that the fake runner keeps, by their backend's location. */
export function fakeCloud() {
  const states = new Map();
  const stateAt = (location) => structuredClone(states.get(location) ?? { serial: 0, resources: {}, outputs: {} });
  const save = (location, state) => void states.set(location, { ...state, serial: state.serial + 1 });
  const kept = new Map();
  let [made, uploads] = [0, 0];
  let nextFault;
  let refusals = 0;
  const rejected = new Set();

  return {
    stateAt,
    /** How many applies got as far as their state. */
    uploads: () => uploads,

    /** The next upload is `refused`. Or tofu is killed, and its upload was `unheard` or only `unanswered`. */
    breakNextUpload: (fault) => void (nextFault = fault),

    /** The next resource that is to be destroyed stays, and fails its apply. */
    refuseNextDelete: () => refusals++,
    refusesDelete: () => refusals > 0 && refusals-- > 0,

    /** A resource with this input is only half created. */
    reject: (input) => void rejected.add(input),
    rejects: (input) => rejected.has(input),

    upload(location, state) {
      const [fault, keptAt] = [nextFault, `/attempts/${++uploads}/errored.tfstate`];
      nextFault = undefined;
      if (!fault || fault === "unanswered") save(location, state);
      if (fault) kept.set(keptAt, () => save(location, state));
      return { fault, keptAt };
    },

    /** `tofu state push` of a kept file. */
    push: (path) => kept.get(path)(),

    newId: () => `00000000-0000-4000-8000-${String(++made).padStart(12, "0")}`,

    /** The input of each `terraform_data` in a state, by name. */
    inputs(bucket, prefix = "", workspace = "default") {
      const { resources } = stateAt(locationOf({ bucket, prefix }, workspace));
      return Object.fromEntries(Object.entries(resources).map(([name, { input }]) => [name, input]));
    },

    /** Writes the state as another run of tofu would, with these inputs changed. */
    moveState(bucket, prefix, inputs = {}) {
      const location = locationOf({ bucket, prefix });
      const state = stateAt(location);
      for (const [name, input] of Object.entries(inputs)) state.resources[name].input = input;
      save(location, state);
    },
  };
}
