import { ArrayNotEmpty, IsArray, IsIn, IsObject, IsOptional, IsString, Matches } from 'class-validator';
import { ObjectOf, Text, Whole } from './shape/decorators.js';
import { VARIABLE_NAME } from './tool-types/common.js';

const PROVIDERS = ['standard', 'github', 'stripe', 'slack', 'hmac', 'token'] as const;
const ALGORITHMS = ['sha256', 'sha512', 'sha1'] as const;
const MECHANISMS = ['plain', 'scram-sha-256', 'scram-sha-512'] as const;
const HEADER_NAME = /^[\w-]{1,128}$/;
const BROKER = /^([\w.-]+|\[[\dA-Fa-f:.]+\]):\d{1,5}$/;

class TriggerBase {
  @IsString() @Matches(/^[A-Za-z0-9_][\w.-]{0,127}$/) triggerId!: string;
  @IsOptional() @Text(1024) eventType?: string;
  @IsOptional() @Text(1024) source?: string;
  @IsOptional() @Text(1024) bizKey?: string;
  @IsOptional() @Text(1024) orderKey?: string;
  @IsOptional() @Text(1024) correlationId?: string;
}

export class WebhookTrigger extends TriggerBase {
  @IsIn(['webhook']) type!: 'webhook';
  @IsIn(PROVIDERS) provider!: (typeof PROVIDERS)[number];
  @IsString() @Matches(VARIABLE_NAME) secretEnv!: string;
  /** Also accepted, for as long as it is set. */
  @IsOptional() @IsString() @Matches(VARIABLE_NAME) previousSecretEnv?: string;
  @IsOptional() @Whole(1, 86_400) toleranceSec?: number;
  /** Holds the signature or the token. */
  @IsOptional() @IsString() @Matches(HEADER_NAME) header?: string;
  @IsOptional() @Text(64) prefix?: string;
  @IsOptional() @IsIn(ALGORITHMS) algorithm?: (typeof ALGORITHMS)[number];
  @IsOptional() @IsIn(['hex', 'base64']) encoding?: 'hex' | 'base64';
  @IsOptional() @IsString() @Matches(HEADER_NAME) timestampHeader?: string;
}

/** Each variable holds PEM text. */
class KafkaTls {
  @IsOptional() @IsString() @Matches(VARIABLE_NAME) caEnv?: string;
  @IsOptional() @IsString() @Matches(VARIABLE_NAME) certEnv?: string;
  @IsOptional() @IsString() @Matches(VARIABLE_NAME) keyEnv?: string;
}

class KafkaSasl {
  @IsIn(MECHANISMS) mechanism!: (typeof MECHANISMS)[number];
  @Text(256) username!: string;
  @IsString() @Matches(VARIABLE_NAME) passwordEnv!: string;
}

export class KafkaTrigger extends TriggerBase {
  @IsIn(['kafka']) type!: 'kafka';
  @IsString() @Matches(/^[\w.-]{1,249}$/) topic!: string;
  @IsOptional()
  @IsArray()
  @ArrayNotEmpty()
  @IsString({ each: true })
  @Matches(BROKER, { each: true })
  brokers?: string[];
  @IsOptional() @IsString() @Matches(VARIABLE_NAME) brokersEnv?: string;
  @IsOptional() @ObjectOf(KafkaTls) tls?: KafkaTls;
  @IsOptional() @ObjectOf(KafkaSasl) sasl?: KafkaSasl;
  @IsOptional() @Text(249) groupId?: string;
  /** Where a group that has committed nothing starts. */
  @IsOptional() @IsIn(['beginning', 'end']) startAt?: 'beginning' | 'end';
  @IsOptional() @IsIn(['event', 'skip']) tombstones?: 'event' | 'skip';
  /** A record whose event would have any other source becomes a dead letter. */
  @IsOptional() @IsArray() @ArrayNotEmpty() @IsString({ each: true }) sources?: string[];
}

export class CronTrigger extends TriggerBase {
  @IsIn(['cron']) type!: 'cron';
  @Text(1024) schedule!: string;
  @IsOptional() @Text(64) timezone?: string;
  @IsOptional() @IsObject() payload?: Record<string, unknown>;
  /** How many of the latest missed ticks are still sent. */
  @IsOptional() @Whole(0, 1000) catchUp?: number;
}

export class OutboxTrigger extends TriggerBase {
  @IsIn(['outbox']) type!: 'outbox';
  @IsString() @Matches(VARIABLE_NAME) dsnEnv!: string;
  @IsString() @Matches(/^[^.]{1,63}(\.[^.]{1,63})?$/) table!: string;
  @IsOptional() @Whole(10, 60_000) pollMs?: number;
}

export const TRIGGER_SHAPES = {
  webhook: WebhookTrigger,
  kafka: KafkaTrigger,
  cron: CronTrigger,
  outbox: OutboxTrigger,
};
export type TriggerConfig = WebhookTrigger | KafkaTrigger | CronTrigger | OutboxTrigger;
