import {
  Allow,
  ArrayMaxSize,
  ArrayNotEmpty,
  IsArray,
  IsBoolean,
  IsIn,
  IsNumber,
  IsObject,
  IsOptional,
  IsString,
  Length,
  Matches,
  Max,
  Min,
} from 'class-validator';
import { PRIORITIES, type Priority } from '#events';
import type { FieldTest, MatchWhen } from '#match';
import { ListOf, MAX_TIMER_MS, ObjectOf, Text, Whole, YEAR_SEC } from './shape/decorators.js';

/** Marks are included because many scripts cannot spell a word without them. */
export const AGENT_NAME = /^[\p{L}\p{M}\p{Nd}_.-]{1,64}$/u;
const ROUTE_ID = /^[\p{L}\p{M}\p{Nd}_.:-]{1,128}$/u;
export const CAPABILITY = ROUTE_ID;
const MAX_RESOURCES = 32;
const each = { each: true };
const MILLION = 1_000_000;

export class MatchWhenConfig implements MatchWhen {
  @IsOptional() @Allow() eventType?: FieldTest;
  @IsOptional() @Allow() source?: FieldTest;
  @IsOptional() @Allow() payload?: FieldTest;
}

export class TargetConfig {
  @IsOptional() @IsString() @Matches(AGENT_NAME) agent?: string;
  /** In place of `agent`: the task is offered to the agents whose profile has it. */
  @IsOptional() @IsString() @Matches(CAPABILITY) capability?: string;
  /** With `capability`: what the task works on, as templates over `payload` and `event`. */
  @IsOptional() @IsArray() @ArrayMaxSize(MAX_RESOURCES) @IsString(each) @Length(1, 512, each) resources?: string[];
  /** With `capability`: how long the task should take. */
  @IsOptional() @Whole(1, MAX_TIMER_MS) expectedMs?: number;
  @IsOptional() @Whole(0, MILLION) order?: number;
  @IsOptional() @IsIn(['sync', 'async']) mode?: 'sync' | 'async';
  @IsOptional() @IsIn(['hold', 'skip', 'run']) whenToolDown?: 'hold' | 'skip' | 'run';
  @IsOptional() @Whole(1, MAX_TIMER_MS) timeoutMs?: number;
}

/** What `ctx.delegate` says of a task. */
export class NeedConfig {
  @IsArray() @ArrayNotEmpty() @ArrayMaxSize(16) @IsString(each) @Matches(CAPABILITY, each) capabilities!: string[];
  @IsOptional() @IsArray() @ArrayMaxSize(MAX_RESOURCES) @IsString(each) @Length(1, 512, each) resources?: string[];
  @IsOptional() @Whole(1, MAX_TIMER_MS) expectedMs?: number;
}

export class RetryConfig {
  @IsOptional() @Whole(1, 1000) maxAttempts?: number;
  @IsOptional() @Whole(0, 86_400_000) backoffBaseMs?: number;
  @IsOptional() @IsIn(['exponential', 'fixed']) strategy?: 'exponential' | 'fixed';
}

export class DeduplicateConfig {
  @IsOptional() @IsBoolean() enabled?: boolean;
  @IsOptional() @Whole(1, YEAR_SEC) ttlSec?: number;
  @IsOptional() @IsIn(['event', 'route']) scope?: 'event' | 'route';
}

export class DebounceConfig {
  /** An event runs once no later one with its key has come for this long. */
  @Whole(1, MAX_TIMER_MS) ms!: number;
  /** A template over `payload` and `event`. Without one, all the route's events share a key. */
  @IsOptional() @Text(1024) key?: string;
  /** The longest that a steady stream of events can put the run off. */
  @IsOptional() @Whole(1, MAX_TIMER_MS) maxMs?: number;
}

export class ConcurrencyConfig {
  /** A template over `payload` and `event`. Without one, all the route's events share a key. */
  @IsOptional() @Text(1024) key?: string;
  /** How many events with one key each of the route's agents works on at once, across all hosts. */
  @Whole(1, 10_000) limit!: number;
}

export class BudgetConfig {
  @IsOptional() @Whole(1, MAX_TIMER_MS) deadlineMs?: number;
  @IsOptional() @Whole(1, YEAR_SEC * 1000) maxWaitMs?: number;
  @IsOptional() @Whole(0, MILLION) maxIterations?: number;
  @IsOptional() @Whole(0, MILLION) maxToolCalls?: number;
  @IsOptional() @Whole(0, MILLION) maxSubAgents?: number;
  @IsOptional() @Whole(0, 1000) maxDepth?: number;
  @IsOptional() @Whole(0, MILLION) maxEmits?: number;
  @IsOptional() @Whole(0, MILLION * MILLION) maxTokens?: number;
  @IsOptional() @IsNumber() @Min(0) @Max(MILLION) maxCostUsd?: number;
}

/** An event as a sender posts it. Only the first three fields decide its route. */
export class SampleEvent {
  @Text(1024) eventType!: string;
  @Text(1024) source!: string;
  @IsOptional() @IsObject() payload?: Record<string, unknown>;
  @IsOptional() @IsIn(PRIORITIES) priority?: Priority;
  @IsOptional() @IsString() eventId?: string;
  @IsOptional() @IsString() correlationId?: string;
  @IsOptional() @IsString() bizKey?: string;
  @IsOptional() @IsString() orderKey?: string;
  @IsOptional() @Allow() occurredAt?: number | string;
  @IsOptional() @Allow() deliverAt?: number | string;
}

export class RouteConfig {
  @IsString() @Matches(ROUTE_ID) routeId!: string;
  @IsOptional() @Text(1024) name?: string;
  @ObjectOf(MatchWhenConfig) matchWhen!: MatchWhenConfig;
  @IsOptional() @Whole(-1000 * MILLION, 1000 * MILLION) priority?: number;
  @IsOptional() @IsBoolean() continue?: boolean;
  @ListOf(TargetConfig) @ArrayMaxSize(100) targets!: TargetConfig[];
  @IsOptional() @Whole(1, MAX_TIMER_MS) timeoutMs?: number;
  @IsOptional() @IsIn(['L0', 'L1', 'L2']) level?: 'L0' | 'L1' | 'L2';
  @IsOptional() @ObjectOf(RetryConfig) retry?: RetryConfig;
  @IsOptional() @ObjectOf(DeduplicateConfig) deduplicate?: DeduplicateConfig;
  @IsOptional() @ObjectOf(DebounceConfig) debounce?: DebounceConfig;
  @IsOptional() @ObjectOf(ConcurrencyConfig) concurrency?: ConcurrencyConfig;
  @IsOptional() @ObjectOf(BudgetConfig) budget?: BudgetConfig;
  @IsOptional() @ListOf(SampleEvent) samples?: SampleEvent[];
}

export class RoutesFile {
  @IsOptional() @IsString() $schema?: string;
  @ListOf(RouteConfig) routes!: RouteConfig[];
}

/** A target as lists and messages show it. No agent's name has a colon. */
export const nameOfTarget = ({ agent, capability }: TargetConfig): string => agent ?? `capability:${capability}`;
