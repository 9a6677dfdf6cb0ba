import type { CallToolResult } from '@modelcontextprotocol/server';
import type { ReachError } from '#events';
import { isJsonObject, stringifyJson, type JsonText } from '#json';
import { confirmationView, type Confirmation } from '#ledger';

const textContent = (text: string): CallToolResult['content'] => [{ type: 'text', text }];

export function errorResult(error: ReachError): CallToolResult {
  return { isError: true, content: textContent(`${error.code}: ${error.message}`), structuredContent: { error } };
}

/** The text is always exact. The SDK holds numbers as doubles, so an object that it would round gets no structured copy. */
export function dataResult(data: JsonText): CallToolResult {
  const value: unknown = JSON.parse(data);
  const isExact = isJsonObject(value) && JSON.stringify(value) === data;
  return {
    content: textContent(typeof value === 'string' ? value : data),
    ...(isExact && { structuredContent: value }),
  };
}

/** Another MCP server's result keeps its own content, images included. */
export function relayedResult(data: JsonText): CallToolResult {
  const result = JSON.parse(data) as CallToolResult;
  return Array.isArray(result.content) ? result : dataResult(data);
}

/** Worded for a model, which must not tell its user that something is done which is only proposed. */
export function confirmationResult(confirmation: Confirmation): CallToolResult {
  const { state, toolId, result: made } = confirmation;
  const { id, status, expiresAt, reason, result } = confirmationView(confirmation);
  const isOpen = made === null && (state === 'pending' || state === 'approved');
  const succeeded = made !== null && (JSON.parse(made) as { success: boolean }).success;
  const message =
    made !== null
      ? `The call to ${toolId} was approved, and ${succeeded ? 'succeeded' : 'failed'}.`
      : isOpen
        ? `NOT DONE YET: the call to ${toolId} ${state === 'pending' ? 'waits for a person to confirm it' : 'is approved and about to be made'}. Do not call it again; ask ${CONFIRMATION_TOOL} how it ended.`
        : `NOT DONE: the request to call ${toolId} is ${state}.`;
  const answer = dataResult(stringifyJson({ message, confirmationId: id, status, expiresAt, reason, result }));
  return isOpen || succeeded ? answer : { ...answer, isError: true };
}

/** The gateway's own tool, which reads a confirmation and cannot decide one. */
export const CONFIRMATION_TOOL = 'reach_confirmation';
