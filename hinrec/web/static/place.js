// Where the reader is. It lives in the address, so Back, reload and bookmarks work.

import { query } from "./api.js";

export function place() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  return { ...Object.fromEntries(parameters), where: parameters.getAll("where") };
}

/** The address of this place with some changes. */
export const link = (changes) => `#${query({ ...place(), ...changes })}`;

/** The address of another place within the same model. */
export const fresh = (parts) => `#${query({ model: place().model, ...parts })}`;

/** Going where one already is counts as a move too. */
export function go(address) {
  if (location.hash === address) dispatchEvent(new Event("hashchange"));
  location.hash = address;
}
