import { locationOf } from "./root-config.ts";

/** The states that the fake runner keeps, by their backend's location. */
export function fakeCloud() {
  const states = new Map();
  const stateAt = (location) => structuredClone(states.get(location) ?? { serial: 0, resources: {}, outputs: {} });
  const save = (location, state) => void states.set(location, { ...state, serial: state.serial + 1 });
  let made = 0;

  return {
    stateAt,
    save,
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
