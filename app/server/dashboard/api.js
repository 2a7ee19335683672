// Requests to the server, with its token if it wants one.

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const rememberToken = (token) => sessionStorage.setItem("token", token);

export async function request(path, { method = "GET", body, query } = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const url = `api/v1/${path}${query ? `?${new URLSearchParams(query)}` : ""}`;
  const response = await fetch(url, { method, headers, body }).catch(() => {
    throw new ApiError(0, "The server does not answer. Trying again…");
  });
  if (response.ok) return response;
  const failure = await response.json().catch(() => null);
  throw new ApiError(response.status, failure?.error?.message ?? response.statusText);
}

export const api = async (path, options) => (await request(path, options)).json();
