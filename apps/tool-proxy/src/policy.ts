import type { Charge } from '#budgets';
import type { QuotaConfig, ToolConfig } from '#config';
import { permanent, type ReachError } from '#events';
import { digest } from '#json';
import type { Refusal } from '#ledger';
import { compileCautiousMatch } from '#match';
import { compileText, TemplateError, type Scope, type Template } from '#templates';
import type { Tool } from '#tools';

/** What a tool's contract demands of one call, beyond its schema. */
export interface Demands {
  confirm: boolean;
  /** Set by a `keyTemplate`. Like quota counters, it starts with `~` and so sorts after every event id. */
  scope?: string;
  charges?: Charge[];
}

export interface Policy {
  demandsOf(args: unknown, event: unknown): Demands | ReachError;
}

const policies = new WeakMap<Tool, Policy>();

export function policyOf(tool: Tool): Policy {
  let policy = policies.get(tool);
  if (!policy) policies.set(tool, (policy = compilePolicy(tool)));
  return policy;
}

function compilePolicy({ id: toolId, config: { confirm, keyTemplate, quota } }: Tool): Policy {
  const needsConfirmation = typeof confirm === 'object' ? compileCautiousMatch(confirm) : () => confirm === true;
  const [key, stockName, holder, stock] = [keyTemplate, quota?.name, quota?.key, quota?.stockTemplate].map((text) =>
    text ? compileText(text) : undefined,
  );
  return {
    demandsOf(payload, event) {
      const values = { payload, event };
      try {
        return {
          confirm: needsConfirmation(payload),
          scope: key && `~${digest(toolId, key.fill(values))}`,
          charges:
            quota &&
            quotaCharges(
              toolId,
              stock ? { ...quota, stock: stockOf(stock, values) } : quota,
              stockName?.fill(values) ?? '',
              holder?.fill(values),
            ),
        };
      } catch (error) {
        return templateRefusal(toolId, error);
      }
    },
  };
}

function stockOf(template: Template<string>, values: Scope): number {
  const text = template.fill(values);
  if (!/^\d{1,15}$/.test(text))
    throw new TemplateError(template.placeholders[0]!, 'must be a whole number, as a stock');
  return Number(text);
}

/** Throws any other error again. */
export function templateRefusal(toolId: string, error: unknown): ReachError {
  if (!(error instanceof TemplateError)) throw error;
  return permanent('INVALID_ARGUMENTS', error.message, { stage: 'validate', toolId, field: error.field });
}

export function forbids({ agents }: ToolConfig, agent: string): boolean {
  return agents !== undefined && !agents.includes(agent);
}

export function forbidden(toolId: string, agent: string): ReachError {
  return permanent('TOOL_FORBIDDEN', `Agent "${agent}" may not call ${toolId}.`, { stage: 'admit', toolId });
}

/** The holder's share comes first, so that somebody who has had theirs is told so even when the stock is gone. */
function quotaCharges(
  toolId: string,
  { stock, perKey = 1 }: QuotaConfig,
  stockName: string,
  holder: string | undefined,
): Charge[] {
  const charges: Charge[] = [];
  if (holder !== undefined)
    charges.push({ counter: `~${digest(toolId, stockName, holder)}`, amount: 1, limit: perKey, name: 'perKey' });
  if (stock !== undefined)
    charges.push({ counter: `~${digest(toolId, stockName)}`, amount: 1, limit: stock, name: 'stock' });
  return charges;
}

export function quotaError(toolId: string, { charge: { name, limit }, used }: Refusal): ReachError {
  const details = { stage: 'quota', toolId, limit, used };
  return name === 'stock'
    ? permanent('QUOTA_EXHAUSTED', `The stock of ${limit} for ${toolId} is used up.`, details)
    : permanent('QUOTA_PER_KEY', `This key has had its ${limit} from ${toolId}.`, details);
}
