import { hash } from 'node:crypto';
import { parse as parseForm } from 'node:querystring';
import type { WebhookTrigger } from '#config';
import type { EventLimits } from '#events';
import { contentOf, jsonContent, opensJson, utf8Of, type Content } from '../content.js';
import type { Reading, Signal } from '../mapping.js';
import { credentialHeaders, providerOf, type Headers } from './providers.js';
import type { WebhookRequest } from './verify.js';

const FORM = /^application\/x-www-form-urlencoded/i;
/** Slack repeats its verification token in every body: in JSON, in a form, or in JSON within a form. */
const SLACK_TOKEN = /("token"\s*:\s*"|^token=|&token=|%22token%22%3A\+?%22)[\w-]+/gi;

const nonEmpty = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);

/** A verified request. */
export class WebhookSignal implements Signal {
  readonly bizKey: string;
  readonly headers: Headers;
  private readonly body: Buffer;

  constructor(
    private readonly trigger: WebhookTrigger,
    { headers, body }: WebhookRequest,
  ) {
    const hidden = credentialHeaders(trigger);
    this.headers = Object.fromEntries(Object.entries(headers).filter(([name]) => !hidden.includes(name)));
    this.body = body;
    this.bizKey = hash('sha256', body, 'hex');
  }

  get isForm(): boolean {
    return FORM.test(this.headers['content-type'] ?? '');
  }

  /** What Slack wants sent back when it tries a new URL. */
  challenge(limits: EventLimits): string | undefined {
    if (this.trigger.provider !== 'slack' || !this.body.includes('url_verification')) return undefined;
    try {
      const { type, challenge } = this.content(limits).value;
      return type === 'url_verification' ? nonEmpty(challenge) : undefined;
    } catch {
      return undefined;
    }
  }

  bytes(): Buffer {
    if (this.trigger.provider !== 'slack') return this.body;
    return Buffer.from(this.body.toString('latin1').replace(SLACK_TOKEN, '$1'), 'latin1');
  }

  read(limits: EventLimits): Reading {
    let content = this.content(limits);
    if (this.trigger.provider === 'slack') {
      const { token: _token, ...rest } = content.value;
      content = contentOf(rest, limits);
    }
    const provider = providerOf(this.trigger);
    const eventType = nonEmpty(provider.eventType?.(content.value, this.headers));
    return { content, fields: { eventType, bizKey: nonEmpty(provider.deliveryId?.(content.value, this.headers)) } };
  }

  private content(limits: EventLimits): Content {
    const text = utf8Of(this.body) || '{}';
    // curl labels any body as a form.
    if (!this.isForm || opensJson(text)) return jsonContent(text, limits);
    const form = parseForm(text, '&', '=', { maxKeys: 0 });
    // GitHub and Slack wrap their JSON in a form of this one field.
    const wrapped = Object.keys(form).length === 1 && nonEmpty(form.payload);
    return wrapped && opensJson(wrapped) ? jsonContent(wrapped, limits) : contentOf(form, limits);
  }
}
