// Talking to the hub. The cookie only reads; an action also carries this browser's key.

export const root = document.documentElement.dataset.root;
export const KEY = `sayso:key:${root}`;
const PATIENCE_MS = 20_000;

export class Refusal extends Error {
  constructor(reason, message) {
    super(message);
    this.reason = reason;
  }
}

export async function request(url, options) {
  let response;
  try {
    response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS), ...options });
  } catch {
    throw new Refusal("unavailable", "Cannot reach the hub. Try again in a moment.");
  }
  if (response.ok) return response;
  if (response.status === 401) document.getElementById("signed-out")?.removeAttribute("hidden");
  const body = await response.json().catch(() => ({}));
  throw new Refusal(body.reason, body.message ?? `The hub answered ${response.status}.`);
}

export async function post(path, params = {}) {
  const headers = { "content-type": "application/json", "x-sayso-key": localStorage[KEY] ?? "" };
  const body = JSON.stringify(params);
  return (await request(root + path, { method: "POST", headers, body })).json();
}

export const call = (capability, params) => post(`/v1/${capability}`, params);

export async function markup(url, options) {
  const template = document.createElement("template");
  template.innerHTML = await (await request(url, options)).text();
  return template.content;
}

export function showError(within, error) {
  const line = within.querySelector(".error");
  line.textContent = error?.message ?? "";
  line.hidden = !error;
}
