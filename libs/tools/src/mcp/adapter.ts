import type { McpToolConfig } from '#config';
import { isJsonObject, valueAt, type JsonObject } from '#json';
import type { Adapter } from '../adapter.js';
import type { Call } from '../call.js';
import { failed, invalid } from '../failure.js';
import { findExactNumber } from '../schema.js';
import { SessionExpired } from './fetch.js';
import type { Sdk, Tool } from './sdk.js';
import type { Session } from './session.js';

const TOKEN_KEY = 'agent-reach/idempotency-key';
/** Parse error, invalid request, no such method. Not invalid params: servers also say that of their own result. */
const NOT_APPLIED = [-32700, -32600, -32601];
const INTERNAL_ERROR = -32603;

function translate(error: unknown, config: McpToolConfig, call: Call, sdk: Sdk): unknown {
  if ((error as { code?: unknown }).code === sdk.SdkErrorCode.InvalidResult) call.succeeded = true;
  if (!(error instanceof sdk.ProtocolError)) return error;
  if ([...NOT_APPLIED, ...(config.notAppliedStatuses ?? [])].includes(error.code)) call.maybeApplied = false;
  return failed(`The server answered ${error.code}: ${error.message}`, error.code === INTERNAL_ERROR, {
    status: error.code,
  });
}

/** One of a server's tools. */
export function openMcpTool(tool: Tool, config: McpToolConfig, connected: () => Promise<Session>): Adapter<JsonObject> {
  async function send(args: JsonObject, call: Call, mayRemake = true): Promise<JsonObject> {
    call.stage = 'connect';
    const session = await connected();
    const { token } = call.options;
    try {
      return await session.call(
        tool,
        args,
        token && config.effect === 'write' ? { [TOKEN_KEY]: token } : undefined,
        call,
      );
    } catch (error) {
      if (!(error instanceof SessionExpired)) throw translate(error, config, call, session.sdk);
      session.retire();
      if (!mayRemake) throw error;
      return send(args, call, false);
    }
  }

  return {
    fill({ payload }) {
      const args = payload ?? {};
      if (!isJsonObject(args)) throw invalid(undefined, 'The arguments must be an object.');
      const field = findExactNumber(args)?.join('.');
      if (field !== undefined) throw invalid(field, `${field} would lose digits over MCP. Pass it as a string.`);
      return args;
    },
    async send(args, call) {
      const { content, structuredContent, isError } = await send(args, call);
      if (!isError) return { content, structuredContent };
      const texts = (content as unknown[]).flatMap((block) => valueAt(block, ['text']) ?? []);
      throw failed(`The tool reported an error: ${texts.join(' ')}`, false);
    },
  };
}
