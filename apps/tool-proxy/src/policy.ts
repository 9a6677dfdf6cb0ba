import type { Charge } from '#budgets';
import type { GiveBackConfig, QuotaConfig, ToolConfig } from '#config';
import { permanent, type ReachError } from '#events';
import { digest } from '#json';
import type { Refusal, Share } from '#ledger';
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
  /** For a tool with `givesBack`. */
  shareOf(values: Scope): Share | ReachError;
}

const policies = new WeakMap<Tool, Policy>();

export function policyOf(tool: Tool): Policy {
  let policy = policies.get(tool);
  if (!policy) policies.set(tool, (policy = compilePolicy(tool)));
  return policy;
}

function compilePolicy({ id: toolId, config: { confirm, keyTemplate, quota, givesBack } }: Tool): Policy {
  const needsConfirmation = typeof confirm === 'object' ? compileCautiousMatch(confirm) : () => confirm === true;
  const [key, stockName, holder, stock] = [keyTemplate, quota?.name, quota?.key, quota?.stockTemplate].map((text) =>
    text ? compileText(text) : undefined,
  );
  const share = givesBack && compileShare(givesBack);
  return {
    shareOf(values) {
      try {
        return share!(values);
      } catch (error) {
        return templateRefusal(toolId, error);
      }
    },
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

/** Without `holder`, the stock's own. */
function counterOf(toolId: string, stockName: string, ...holder: string[]): string {
  return `~${digest(toolId, stockName, ...holder)}`;
}

function compileShare({ toolId, once, name, key }: GiveBackConfig): (values: Scope) => Share {
  const [undone, stock, holder] = [once, name, key].map((text) => (text ? compileText(text) : undefined));
  return (values) => {
    const stockName = stock?.fill(values) ?? '';
    const held = holder ? [counterOf(toolId, stockName, holder.fill(values))] : [];
    return {
      once: `${counterOf(toolId, stockName, undone!.fill(values))}.back`,
      counters: [...held, counterOf(toolId, stockName)],
    };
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
    charges.push({ counter: counterOf(toolId, stockName, holder), amount: 1, limit: perKey, name: 'perKey' });
  if (stock !== undefined)
    charges.push({ counter: counterOf(toolId, stockName), amount: 1, limit: stock, name: 'stock' });
  return charges;
}

export function quotaError(toolId: string, { charge: { name, limit }, used }: Refusal): ReachError {
  const details = { stage: 'quota', toolId, limit, used };
  return name === 'stock'
    ? permanent('QUOTA_EXHAUSTED', `The stock of ${limit} for ${toolId} is used up.`, details)
    : permanent('QUOTA_PER_KEY', `This key has had its ${limit} from ${toolId}.`, details);
}
