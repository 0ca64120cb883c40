// Calls to the server. The admin key lives as long as the tab, and travels only in a header.

const keyName = "handrail.key";

export class ApiError extends Error {
  /**
   * @param {number} status Zero if the server was not reached.
   * @param {string} code
   * @param {string} message
   */
  constructor(status, code, message) {
    super(message);
    this.code = code;
    this.needsKey = status === 401 || code === "insufficient_scope";
  }
}

export function hasKey() {
  return sessionStorage.getItem(keyName) !== null;
}

/** @param {string} key Empty to forget it. */
export function setKey(key) {
  if (key) sessionStorage.setItem(keyName, key);
  else sessionStorage.removeItem(keyName);
}

/**
 * @param {string} path
 * @param {URLSearchParams | Record<string, string>} query
 * @param {AbortSignal} signal
 */
export function get(path, query, signal) {
  return call(`${path}?${new URLSearchParams(query)}`, { signal });
}

/**
 * @param {string} path
 * @param {object} body
 * @param {AbortSignal} signal
 */
export function post(path, body, signal) {
  return call(path, { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" }, signal });
}

/**
 * @param {string} path
 * @param {RequestInit} request
 * @returns {Promise<any>}
 */
async function call(path, request) {
  const headers = new Headers(request.headers);
  if (hasKey()) headers.set("Authorization", `Bearer ${sessionStorage.getItem(keyName)}`);
  const response = await fetch(`console/api/${path}`, { ...request, headers }).catch(() => {
    throw new ApiError(0, "unreachable", "The server did not answer.");
  });
  const body = await response.json().catch(() => undefined);
  if (response.ok && body !== undefined) return body;
  throw new ApiError(response.status, body?.error?.code ?? "", body?.error?.message ?? `The server answered ${response.status}, and not in JSON.`);
}

/**
 * Returns a source of signals, each of which cancels the one before, so that a slow answer never
 * replaces a newer one.
 * @param {AbortSignal} leaving
 */
export function latestOnly(leaving) {
  let current = new AbortController();
  return () => {
    current.abort();
    current = new AbortController();
    return AbortSignal.any([leaving, current.signal]);
  };
}
