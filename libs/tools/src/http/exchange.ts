import type { Call } from '../call.js';
import { CappedBytes } from '../capped.js';
import { tooLarge } from '../failure.js';
import type { Connections } from './connections.js';

export type HeaderMap = Record<string, string>;

export interface HttpRequest {
  origin: string;
  path: string;
  method: string;
  /** Names are in lower case. */
  headers: HeaderMap;
  body?: string;
}

export interface HttpResponse {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: CappedBytes;
}

/** Offered a successful response's head, it may return a function that takes the body as it arrives. */
export type Streamer = (response: HttpResponse) => ((chunk: Buffer) => void) | undefined;

export const isSuccess = (status: number): boolean => status >= 200 && status < 300;

/** One request and its response. A refusal counts as a response even if its body breaks off. */
export function exchange(
  connections: Connections,
  { origin, path, method, headers, body }: HttpRequest,
  call: Call,
  maxBytes: number,
  streamer?: Streamer,
): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    let response: HttpResponse | undefined;
    let stream: ReturnType<Streamer>;
    connections.dispatch(
      { origin, path, method, headers, body, idempotent: false },
      {
        // Runs once there is a connection, just before the first byte is written to it.
        onRequestStart(controller) {
          if (call.stopped) return controller.abort(call.stopped);
          call.commit();
          call.onStop = (reason) => controller.abort(reason);
        },
        onResponseStart(_controller, status, headers) {
          if (status < 200) return;
          response = { status, headers, body: new CappedBytes(maxBytes) };
          call.stage = 'response';
          call.succeeded = isSuccess(status);
          if (call.succeeded) stream = streamer?.(response);
        },
        onResponseData(controller, chunk) {
          try {
            if (stream) stream(chunk);
            else if (!response!.body.add(chunk)) throw tooLarge(maxBytes);
          } catch (error) {
            controller.abort(error as Error);
          }
        },
        onResponseEnd: () => resolve(response!),
        onResponseError(_controller, error) {
          if (!response || isSuccess(response.status) || call.stopped) return reject(error);
          // What came of a broken body could end in half a secret.
          resolve(response.body.overflowed ? response : { ...response, body: new CappedBytes(0) });
        },
      },
    );
  });
}
