import { isIP } from 'node:net';
import { IsArray, IsBoolean, IsIn, IsNumber, IsObject, IsOptional, IsString, Matches, Max, Min } from 'class-validator';
import { ListOf, ObjectOf, Text, Whole } from '../shape/decorators.js';
import { ToolBase } from './common.js';
import { toolEffect } from './defaults.js';
import type { ToolConfig } from './shapes.js';
import type { ToolProblem } from './type-problems.js';

export const DOMAIN = /^[a-z0-9-]+(\.[a-z0-9-]+)*$/;
const DAY_MS = 86_400_000;
const HEADER_NAME =
  /^(?!(host|content-length|transfer-encoding|connection|keep-alive|upgrade|expect|accept-encoding)$)[\w-]+$/i;

/** A field of a page, and where to find it. */
export class FieldRuleConfig {
  @IsString() @Matches(/^[a-zA-Z]\w{0,63}$/) name!: string;
  @IsOptional() @IsArray() @IsString({ each: true }) selectors?: string[];
  @IsOptional() @Text(100) attribute?: string;
  @IsOptional() @IsIn(['text', 'number', 'date', 'url', 'list']) type?: 'text' | 'number' | 'date' | 'url' | 'list';
  /** How its dates and numbers are written, such as `en-GB`. Default the page's own language. */
  @IsOptional() @IsString() @Matches(/^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}$/) locale?: string;
  @IsOptional() @IsBoolean() required?: boolean;
  @IsOptional() @Text(500) description?: string;
}

class HeaderProfile {
  @Text(64) name!: string;
  /** The headers go to these and their subdomains only, whatever URL an agent names. */
  @IsArray() @IsString({ each: true }) @Matches(DOMAIN, { each: true }) domains!: string[];
  @IsObject() headers!: Record<string, string>;
}

class SiteRate {
  @IsString() @Matches(DOMAIN) domain!: string;
  @IsNumber() @Min(0.0001) @Max(1000) requestsPerSec!: number;
}

class BrowserConfig {
  @IsOptional() @Text(1024) path?: string;
  @IsOptional() @IsBoolean() sandbox?: boolean;
}

export class WebToolConfig extends ToolBase {
  @IsIn(['web']) type!: 'web';
  /** Addresses and CIDR ranges that may be fetched although they are not public. */
  @IsOptional() @IsArray() @IsString({ each: true }) allowAddresses?: string[];
  @IsOptional() @IsString() @Matches(/^[\w-][ -~]{0,255}$/) userAgent?: string;
  @IsOptional() @IsBoolean() robots?: boolean;
  @IsOptional() @ListOf(HeaderProfile) profiles?: HeaderProfile[];
  @IsOptional() @Whole(1, 1000) concurrency?: number;
  @IsOptional() @IsNumber() @Min(0.0001) @Max(100_000) requestsPerSec?: number;
  @IsOptional() @IsNumber() @Min(0.0001) @Max(1000) siteRequestsPerSec?: number;
  @IsOptional() @ListOf(SiteRate) sites?: SiteRate[];
  @IsOptional() @Whole(1, 600_000) requestTimeoutMs?: number;
  @IsOptional() @Whole(0, DAY_MS) refetchMs?: number;
  @IsOptional() @Whole(1, DAY_MS) backoffMs?: number;
  @IsOptional() @Whole(1, DAY_MS) pauseMs?: number;
  @IsOptional() @Whole(1, 50 * 2 ** 20) maxBytes?: number;
  @IsOptional() @Whole(0, 20) maxRedirects?: number;
  @IsOptional() @Text(64) timezone?: string;
  @IsOptional() @IsString() @Matches(/^\w+(\+\w+)*$/) ocrLanguages?: string;
  @IsOptional() @ObjectOf(BrowserConfig) browser?: BrowserConfig;
  /** A model tool that looks for required fields which nothing else found. */
  @IsOptional() @Text(128) model?: string;
  /** A tool that is given `{ mediaType, base64 }` and answers with text or `{ text }`. */
  @IsOptional() @Text(128) transcriber?: string;
}

function isRange(entry: string): boolean {
  const [, address = '', bits = 0] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(entry) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}

export function* timezoneProblems(timeZone: string | undefined): Iterable<ToolProblem> {
  try {
    if (timeZone) new Intl.DateTimeFormat('en', { timeZone });
  } catch {
    yield { path: ['timezone'], message: `"${timeZone}" is not a time zone, such as Asia/Shanghai.` };
  }
}

export function* webProblems(tool: WebToolConfig, all: readonly ToolConfig[]): Iterable<ToolProblem> {
  for (const [at, entry] of (tool.allowAddresses ?? []).entries()) {
    if (!isRange(entry)) yield { path: ['allowAddresses', at], message: 'This must be an IP address or a CIDR range.' };
  }
  for (const [at, { headers }] of (tool.profiles ?? []).entries()) {
    for (const [name, value] of Object.entries(headers)) {
      const path = ['profiles', at, 'headers', name];
      if (!HEADER_NAME.test(name)) yield { path, message: `"${name}" cannot be set in headers.` };
      if (typeof value === 'object') yield { path, message: 'This must be a string.' };
    }
  }
  yield* timezoneProblems(tool.timezone);
  const [model, transcriber] = [tool.model, tool.transcriber].map((id) => all.find(({ toolId }) => toolId === id));
  if (tool.model && model?.type !== 'model') {
    yield { path: ['model'], message: `There is no model tool named ${tool.model}.` };
  }
  if (tool.transcriber && !/^(http|shell|grpc)$/.test(transcriber?.type ?? '')) {
    yield { path: ['transcriber'], message: `There is no http, shell or grpc tool named ${tool.transcriber}.` };
  }
  for (const [key, helper] of Object.entries({ model, transcriber })) {
    if (helper && (toolEffect(helper) !== 'read' || helper.confirm)) {
      yield { path: [key], message: `${helper.toolId} must have "effect": "read", and no confirm.` };
    }
  }
}
