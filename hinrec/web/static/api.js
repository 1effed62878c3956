// Requests to the service, with its token if it wants one.

let signingIn;

/** The response to a GET, or to a POST if there is a `body`. An error status throws. */
export async function request(route, parameters = {}, body = undefined) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`${route}?${query(parameters)}`, {
    method: body ? "POST" : "GET",
    headers: {
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("The service does not answer. Is hinrec serve still running?");
  });
  if (response.status === 401) {
    await (signingIn ??= signIn(Boolean(token)));
    return request(route, parameters, body);
  }
  if (response.ok) return response;
  const error = await response.json().catch(() => ({}));
  throw new Error(error.detail ?? `The service answered ${response.status}.`);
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
