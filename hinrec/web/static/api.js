// Asking the service, with its token if it wants one.

let signingIn;

export async function get(route, parameters = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`${route}?${query(parameters)}`, { headers }).catch(() => {
    throw new Error("The service does not answer. Is hinrec serve still running?");
  });
  if (response.status === 401) {
    await (signingIn ??= signIn(Boolean(token)));
    return get(route, parameters);
  }
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The service answered ${response.status}.`);
}

/** A list repeats its name; null and undefined are left out. */
export function query(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => [name, value]),
  );
  return new URLSearchParams(pairs).toString();
}

function signIn(triedBefore) {
  const dialog = document.querySelector("#sign-in");
  const form = dialog.querySelector("form");
  dialog.querySelector(".problem").hidden = !triedBefore;
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (form.checkValidity()) sessionStorage.setItem("token", form.token.value.trim());
      form.reset();
      signingIn = null;
      resolve();
    };
  });
}
