import type { JsonObject } from '#json';

export interface Tool {
  name: string;
  description?: string;
  inputSchema: JsonObject;
  annotations?: { readOnlyHint?: boolean };
}

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

export interface Transport {
  close(): Promise<void>;
  terminateSession?(): Promise<void>;
}

export interface Client {
  onclose?(): void;
  connect(transport: Transport, options: object): Promise<void>;
  request(list: object, options: object): Promise<{ tools: Tool[]; nextCursor?: string }>;
  callTool(params: object, options: object): Promise<JsonObject>;
}

/**
 * The part of the official client that we use. Its own declarations cannot be compiled here: under our `source`
 * condition they pull in the TypeScript sources of `eventsource`.
 */
export interface Sdk {
  Client: new (info: { name: string; version: string }, options: object) => Client;
  StreamableHTTPClientTransport: new (url: URL, options: { fetch: Fetch }) => Transport;
  ProtocolError: new () => Error & { code: number };
  SdkErrorCode: { InvalidResult: string };
}

export const loadSdk = (): Promise<Sdk> => import('@modelcontextprotocol/client' as string) as Promise<Sdk>;
