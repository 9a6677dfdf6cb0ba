import { Injectable } from '@nestjs/common';
import { toolTimeoutMs, type ToolConfig } from '#config';
import { retryable, type ReachError } from '#events';
import type { ModelPass } from '#tools';
import { Breakers, type Guarded } from './breakers.js';
import type { IncomingCall } from './incoming.js';
import { Limits, UNLIMITED } from './limits.js';
import { forbids, forbidden } from './policy.js';

export function isChain(config: ToolConfig): boolean {
  return config.type === 'model' && (!!config.fallbacks?.length || config.fallbackReply !== undefined);
}

/**
 * A chain's breaker holds the work that depends on it, which must go on while a fallback answers. So the model at its
 * head has a second breaker, which only passes that model over.
 */
function guardedModel(config: ToolConfig): Guarded {
  const { toolId: id } = config;
  const own = isChain(config) ? { ...config, toolId: `${id}#model` } : config;
  return { id, config: own, timeoutMs: toolTimeoutMs(config) };
}

/** Keeps each model of a chain under its own guards, so that falling back is no way round them. */
@Injectable()
export class Fallbacks {
  constructor(
    private readonly breakers: Breakers,
    private readonly limits: Limits,
  ) {}

  /** The first model's other guards are the call's, and have been passed. */
  async admit(
    { request, grant, withdrawal }: IncomingCall,
    config: ToolConfig,
    isPaused: boolean,
  ): Promise<ModelPass | ReachError> {
    const { toolId } = config;
    const isFirst = toolId === request.toolId;
    const where = { stage: 'admit', toolId };
    if (!isFirst && (forbids(config, grant.agent) || config.confirm)) return forbidden(toolId, grant.agent);
    if (isPaused) return retryable('TOOL_PAUSED', `${toolId} is paused.`, where);
    const model = guardedModel(config);
    const state = await this.breakers.read(model);
    if (state.open) return this.breakers.refusal(model);

    const permit = isFirst ? UNLIMITED : await this.limits.enter(config, withdrawal);
    if ('laterMs' in permit) return retryable('RATE_LIMITED', `${toolId} is over its limits.`, where);
    const pass = await this.breakers.pass(model, permit.waited ? await this.breakers.read(model) : state);
    if (!pass) {
      permit.leave();
      return this.breakers.refusal(model);
    }
    return {
      leave: (sent) => {
        permit.leave();
        return this.breakers.report(model, pass, sent);
      },
    };
  }
}
