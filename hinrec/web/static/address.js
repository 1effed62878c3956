// The page's state. It lives in the address, so Back, reload and bookmarks work.

import { query } from "./api.js";

const LISTS = ["where", "like", "dislike", "boost", "cap", "pin", "deny", "exclude_via"];

export function state() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const lists = LISTS.map((name) => [name, parameters.getAll(name)]);
  return Object.fromEntries([...parameters, ...lists]);
}

/** The current address with some changes. */
export const changed = (changes) => `#${query({ ...state(), ...changes })}`;

/** The address of another view of the same model. */
export const linkTo = (parts) => `#${query({ model: state().model, ...parts })}`;

export const sourceLink = (source) => linkTo({ source });

export const targetLink = (item) => linkTo({ view: "item", item });

/** Going to the current address redraws it too. */
export function go(address) {
  if (location.hash === address) dispatchEvent(new Event("hashchange"));
  location.hash = address;
}
