import 'reflect-metadata';
import { Type } from 'class-transformer';
import {
  Allow,
  IsArray,
  IsIn,
  IsInt,
  IsNotEmpty,
  IsNumber,
  IsObject,
  IsOptional,
  IsPositive,
  IsString,
  Matches,
  Max,
  Min,
  ValidateNested,
} from 'class-validator';

/** The longest delay that a timer can hold. */
export const MAX_TOOL_TIMEOUT_MS = 2 ** 31 - 1;
export const VARIABLE_NAME = /^[A-Za-z_][A-Za-z0-9_]*$/;

export class BreakerConfig {
  @IsOptional() @IsInt() @Min(1) failureThreshold?: number;
  @IsOptional() @IsInt() @Min(1) openMs?: number;
}

export class QuotaConfig {
  @IsOptional() @IsInt() @Min(0) stock?: number;
  /** In place of `stock`: one placeholder, for the field of the event that holds it. */
  @IsOptional() @IsString() @Matches(/^\$\{[^}]+\}$/) stockTemplate?: string;
  /** A template: which stock a call draws on. */
  @IsOptional() @IsString() @IsNotEmpty() name?: string;
  /** A template: whose share a call counts against. */
  @IsOptional() @IsString() @IsNotEmpty() key?: string;
  @IsOptional() @IsInt() @Min(1) perKey?: number;
}

/** The share of another tool's quota that a write undoes. Its templates may also read the write's `result`. */
export class GiveBackConfig {
  @IsString() @IsNotEmpty() toolId!: string;
  /** What was undone, such as an order's id. Each value gives back once, however often it is undone. */
  @IsString() @Matches(/\$\{/) once!: string;
  /** What the quota's `name` came to. */
  @IsOptional() @IsString() @IsNotEmpty() name?: string;
  /** What the quota's `key` came to. */
  @IsOptional() @IsString() @IsNotEmpty() key?: string;
}

/** A read whose answer must pass a test before a person is asked. */
export class PreconditionConfig {
  @IsString() @IsNotEmpty() toolId!: string;
  /** Templates. Default: the call's own arguments. */
  @IsOptional() @IsObject() args?: Record<string, unknown>;
  /** A test, written like a route's `matchWhen`. */
  @IsObject() result!: Record<string, unknown>;
}

export type Idempotency = 'header' | 'repeatable' | { precheck: string; settleMs?: number };

/** What may also be set for one tool of an MCP server. */
export class ToolPolicy {
  @IsOptional() @IsString() description?: string;
  @IsOptional() @IsObject() inputSchema?: Record<string, unknown>;
  @IsOptional() @IsArray() @IsString({ each: true }) agents?: string[];
  @IsOptional() @IsInt() @Min(1) @Max(MAX_TOOL_TIMEOUT_MS) timeoutMs?: number;
  @IsOptional() @IsIn(['read', 'write']) effect?: 'read' | 'write';
  /** Its shape is in TOOL_UNION_SCHEMAS. */
  @IsOptional() @Allow() idempotency?: Idempotency;
  @IsOptional() @IsString() @IsNotEmpty() keyTemplate?: string;
  @IsOptional() @IsObject() @ValidateNested() @Type(() => QuotaConfig) quota?: QuotaConfig;
  @IsOptional() @IsObject() @ValidateNested() @Type(() => GiveBackConfig) givesBack?: GiveBackConfig;
  /** Its shape is in TOOL_UNION_SCHEMAS. */
  @IsOptional() @Allow() confirm?: boolean | Record<string, unknown>;
  @IsOptional() @IsInt() @Min(1) confirmTtlMs?: number;
  @IsOptional() @IsObject() @ValidateNested() @Type(() => PreconditionConfig) proposeOnlyIf?: PreconditionConfig;
}

export class ToolBase extends ToolPolicy {
  @IsString() @Matches(/^[A-Za-z0-9_][\w.-]{0,127}$/) toolId!: string;
  @IsOptional() @IsNumber() @IsPositive() rateLimitPerSec?: number;
  @IsOptional() @IsInt() @Min(1) maxConcurrency?: number;
  @IsOptional() @IsObject() @ValidateNested() @Type(() => BreakerConfig) breaker?: BreakerConfig;
  @IsOptional() @IsString() @Matches(/^\/[!-~]*$/) healthCheckPath?: string;
  @IsOptional() @IsInt() @Min(1) @Max(MAX_TOOL_TIMEOUT_MS) healthCheckIntervalMs?: number;
  /** HTTP statuses, exit codes or gRPC codes, by the tool's type. */
  @IsOptional() @IsArray() @IsInt({ each: true }) notAppliedStatuses?: number[];
}
