import type { WebhookTrigger } from '#config';
import { checkSecret, refusalOf, WebhookSignal, type WebhookRequest } from '#triggers';
import { Problem } from '../http/problem.js';
import { Trigger, type TriggerView } from './trigger.js';

export class Webhook extends Trigger<WebhookTrigger> {
  private checked: string[] = [];

  override view(): TriggerView {
    this.secrets();
    return { refused: 0, ...this.shown };
  }

  /** Resolves once the event is stored. Throws a Problem for a request that is not the provider's. */
  async receive(request: WebhookRequest): Promise<{ status: number; body?: object }> {
    const secrets = this.secrets();
    if (!secrets) throw new Problem(503, 'TRIGGER_DISABLED', 'This trigger is disabled; GET /v1/triggers says why.');
    const refusal = refusalOf(this.config, secrets, request, Date.now());
    if (refusal) {
      this.shown.refused = (this.shown.refused ?? 0) + 1;
      throw new Problem(401, refusal.code, refusal.message);
    }
    const signal = new WebhookSignal(this.config, request);
    const challenge = signal.challenge(this.around.platform.settings.limits);
    if (challenge) return { status: 200, body: { challenge } };
    const mapped = this.map(signal);
    await this.around.intake.offer(mapped);
    // Slack shows the answer to a command or a button to the user, and takes only 200 for success.
    if (this.config.provider === 'slack' && signal.isForm) return { status: 200 };
    return { status: 202, body: { eventId: mapped.accepted.id } };
  }

  protected async run(): Promise<void> {
    this.secrets();
  }

  /** Undefined while it is disabled. */
  private secrets(): string[] | undefined {
    const { variables } = this.around;
    const { secretEnv, previousSecretEnv } = this.config;
    try {
      const previous = previousSecretEnv && variables.get(previousSecretEnv);
      const secrets = [variables.require(secretEnv), ...(previous ? [previous] : [])];
      for (const secret of secrets) if (!this.checked.includes(secret)) checkSecret(this.config, secret);
      this.working();
      return (this.checked = secrets);
    } catch (error) {
      this.failed(error);
      return undefined;
    }
  }
}
