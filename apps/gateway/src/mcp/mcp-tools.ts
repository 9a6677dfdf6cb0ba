import type { CallToolRequest, CallToolResult, Tool } from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { oversizedArguments, type CatalogueEntry } from '#calls';
import { declaredTool } from '#config';
import { permanent, retryable } from '#events';
import { stringifyJson } from '#json';
import { findConfirmation, Ledger } from '#ledger';
import { Platform } from '#platform';
import type { Principal } from '../http/api-keys.js';
import { problemOf } from '../http/problem.js';
import { Catalogue } from '../operate/catalogue.js';
import { agentOf, keyAllows, keyReaches } from './access.js';
import { OutsideCalls } from './outside-calls.js';
import { CONFIRMATION_TOOL, confirmationResult, dataResult, errorResult, relayedResult } from './results.js';

const IDEMPOTENCY_KEY = 'agent-reach/idempotency-key';
const EVENT_ID = 'agent-reach/event-id';
const MAX_NAME_LENGTH = 256;

const CONFIRMATION: Tool = {
  name: CONFIRMATION_TOOL,
  description: "Tells whether a person has confirmed a call, and once the call is made, gives that call's result.",
  inputSchema: { type: 'object', required: ['confirmationId'], properties: { confirmationId: { type: 'string' } } },
  annotations: { readOnlyHint: true },
};

/** The registry as one key sees it over MCP. */
@Injectable()
export class McpTools {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly catalogue: Catalogue,
    private readonly calls: OutsideCalls,
  ) {}

  async list(caller: Principal): Promise<Tool[]> {
    const { tools } = this.platform.project;
    const reaches = ({ type, toolId }: { type: string; toolId: string }): boolean =>
      type === 'mcp' ? keyReaches(caller, toolId) : keyAllows(caller, toolId);
    // Only the servers that are needed are asked, so that a dead one delays nobody else.
    const entryIds = tools.length > 0 ? tools.filter(reaches).map(({ toolId }) => toolId) : undefined;
    const entries = (JSON.parse(await this.catalogue.describe(entryIds)) as CatalogueEntry[]).filter(
      (entry) =>
        (entry.error ? reaches(entry) : keyAllows(caller, entry.toolId)) &&
        (entry.agents?.includes(agentOf(caller)) ?? true) &&
        // MCP's arguments are always an object.
        [entry.inputSchema.type ?? 'object'].flat().includes('object'),
    );
    return [...entries.map(toolOf), ...(entries.some(({ confirm }) => confirm) ? [CONFIRMATION] : [])];
  }

  async call(caller: Principal, params: CallToolRequest['params'], hungUp: AbortSignal): Promise<CallToolResult> {
    try {
      return params.name === CONFIRMATION_TOOL
        ? await this.confirmation(caller, params.arguments?.confirmationId)
        : await this.callTool(caller, params, hungUp);
    } catch (error) {
      const { code, message } = problemOf(error);
      return errorResult(retryable(code, message));
    }
  }

  private async callTool(
    caller: Principal,
    { name, arguments: given = {}, _meta }: CallToolRequest['params'],
    hungUp: AbortSignal,
  ): Promise<CallToolResult> {
    const { project, settings } = this.platform;
    const [toolId, args, key] = [name.slice(0, MAX_NAME_LENGTH), stringifyJson(given), _meta?.[IDEMPOTENCY_KEY]];
    if (key !== undefined && (typeof key !== 'string' || key === '' || key.length > MAX_NAME_LENGTH)) {
      const message = `_meta["${IDEMPOTENCY_KEY}"] must be a text of 1 to ${MAX_NAME_LENGTH} characters.`;
      return errorResult(permanent('INVALID_ARGUMENTS', message, { stage: 'validate', toolId }));
    }
    const oversized = oversizedArguments(toolId, args, settings.limits);
    if (oversized) return errorResult(oversized);

    const trace = typeof _meta?.traceparent === 'string' ? _meta.traceparent : undefined;
    const { eventId, reply, body = 'null' } = await this.calls.make(caller, { toolId, args, key, trace }, hungUp);
    const isRelayed = (declaredTool(project.tools, toolId)?.entryId ?? toolId) !== toolId;
    const result = reply.error
      ? errorResult(reply.error)
      : reply.detached
        ? await this.confirmation(caller, (JSON.parse(body) as { confirmationId: string }).confirmationId)
        : (isRelayed ? relayedResult : dataResult)(body);
    return { ...result, _meta: { [EVENT_ID]: eventId } };
  }

  private async confirmation(caller: Principal, id: unknown): Promise<CallToolResult> {
    const found = typeof id === 'string' ? await findConfirmation(this.ledger.db, id) : undefined;
    return found?.agent === agentOf(caller)
      ? confirmationResult(found)
      : errorResult(
          permanent('NOT_FOUND', 'This key has asked for no such confirmation.', { field: 'confirmationId' }),
        );
  }
}

/** A tool that cannot be used stays on the list and says why, so that no client quietly makes do without it. */
function toolOf({ toolId, description, inputSchema, effect, confirm, error }: CatalogueEntry): Tool {
  const notes = [
    error && `Unavailable. ${error.message}`,
    description,
    confirm && 'A person may have to confirm a call.',
  ];
  return {
    name: toolId,
    description: notes.filter(Boolean).join(' ') || undefined,
    inputSchema: { ...inputSchema, type: 'object' },
    annotations: { readOnlyHint: effect === 'read' },
  };
}
