/** An error whose status and message are meant for the caller. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Calls the platform's HTTP API with one key: a POST if there is a body. */
export function reachApi(url, key) {
  return async (path, body) => {
    const request = {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${key}` },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(30_000),
    };
    const response = await fetch(`${url}/v1${path}`, request).catch(() => {
      throw new Refusal(503, 'The platform is away. Try again in a moment.');
    });
    const answer = await response.json();
    if (!response.ok) throw new Refusal(response.status, answer.detail);
    return answer;
  };
}
