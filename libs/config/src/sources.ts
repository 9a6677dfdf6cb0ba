import { IsArray, IsIn, IsNumber, IsOptional, IsString, Matches, Max, Min } from 'class-validator';
import { PRIORITIES, type Priority } from '#events';
import { messageOf } from '#support';
import { scheduleCause } from '#triggers';
import { repeats } from './entries.js';
import { under, type Finding } from './problem.js';
import { ListOf, ObjectOf, Text, Whole, YEAR_SEC } from './shape/decorators.js';
import { didYouMean } from './suggest.js';
import { DOMAIN, FieldRuleConfig, timezoneProblems, type ToolConfig, type WebToolConfig } from './tool-types/index.js';

export class SourceConfig {
  @IsString() @Matches(/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,63}$/u) name!: string;
  /** A page, a feed or a sitemap. */
  @Text(2048) url!: string;
  /** One with a `*` picks the links to follow. Any other is a page to watch. */
  @IsOptional() @IsArray() @IsString({ each: true }) @Matches(/^\/.{0,1000}$/, { each: true }) paths?: string[];
  @IsOptional() @Whole(1, YEAR_SEC) intervalSec?: number;
  /** As a cron trigger's, in place of `intervalSec`. */
  @IsOptional() @Text(1024) schedule?: string;
  /** How often a page that was found by a link is read again. Default never. */
  @IsOptional() @Whole(1, YEAR_SEC) revisitSec?: number;
  @IsOptional() @Text(2048) fallbackUrl?: string;
  @IsOptional() @IsIn(PRIORITIES) priority?: Priority;
  @IsOptional() @Whole(1, 5) depth?: number;
  @IsOptional() @Whole(1, 50_000) maxLinks?: number;
  /** Default the first web tool. */
  @IsOptional() @Text(128) tool?: string;
  @IsOptional() @Text(64) profile?: string;
  @IsOptional() @Text(64) timezone?: string;
  @IsOptional() @ListOf(FieldRuleConfig) fields?: FieldRuleConfig[];
}

class Reputation {
  @IsString() @Matches(DOMAIN) domain!: string;
  @IsNumber() @Min(-1) @Max(1) score!: number;
}

export class DiscoveryConfig {
  /** Where candidates may be promoted without a person. */
  @IsOptional() @IsArray() @IsString({ each: true }) @Matches(DOMAIN, { each: true }) domains?: string[];
  @IsOptional() @IsNumber() threshold?: number;
  @IsOptional() @Whole(0, 1_000_000) maxPerDay?: number;
  @IsOptional() @ListOf(Reputation) reputations?: Reputation[];
}

export class SourcesFile {
  @IsOptional() @IsString() $schema?: string;
  @ListOf(SourceConfig) sources!: SourceConfig[];
  @IsOptional() @ObjectOf(DiscoveryConfig) discovery?: DiscoveryConfig;
}

export function toolOfSource({ tool }: SourceConfig, tools: readonly ToolConfig[]): WebToolConfig | undefined {
  return tools.filter((one) => one.type === 'web').find(({ toolId }) => toolId === (tool ?? toolId));
}

async function sourceFindings(source: SourceConfig, tools: readonly ToolConfig[]): Promise<Finding[]> {
  const { checkSelector, webUrl } = await import('#web');
  const findings: Finding[] = [...timezoneProblems(source.timezone)];
  const { schedule, intervalSec } = source;
  const wrongSchedule = schedule && (intervalSec ? 'give schedule or intervalSec, not both' : scheduleCause(schedule));
  if (wrongSchedule) findings.push({ path: ['schedule'], message: wrongSchedule });
  for (const key of ['url', 'fallbackUrl'] as const) {
    if (source[key] && !webUrl(source[key]))
      findings.push({ path: [key], message: 'must be an http(s) URL without a password' });
  }
  const tool = toolOfSource(source, tools);
  const profiles = tool?.profiles?.map(({ name }) => name) ?? [];
  if (!tool) {
    const message = `needs a web tool; add { "toolId": "${source.tool ?? 'web'}", "type": "web" } to the tools`;
    findings.push({ path: source.tool ? ['tool'] : [], message });
  } else if (source.profile && !profiles.includes(source.profile)) {
    const message = `${tool.toolId} has no profile "${source.profile}"${didYouMean(source.profile, profiles)}`;
    findings.push({ path: ['profile'], message });
  }
  for (const { name, again } of repeats(source.fields ?? [], (rule) => rule.name)) {
    const message = `"${name}" is already used; give one rule several selectors instead`;
    findings.push({ path: ['fields', source.fields!.indexOf(again), 'name'], message });
  }
  for (const [rule, { selectors = [] }] of (source.fields ?? []).entries()) {
    for (const [at, selector] of selectors.entries()) {
      try {
        if (!/^(\/[\w~.@-]*)+$/.test(selector)) checkSelector(selector);
      } catch (error) {
        const message = messageOf(error);
        findings.push({ path: ['fields', rule, 'selectors', at], message });
      }
    }
  }
  return findings;
}

/** What is wrong with a sources file that has the right shape. */
export async function sourcesFindings({ sources }: SourcesFile, tools: readonly ToolConfig[]): Promise<Finding[]> {
  const own = await Promise.all(sources.map((source) => sourceFindings(source, tools)));
  return [
    ...own.flatMap((findings, at) => under(['sources', at], findings)),
    ...repeats(sources, ({ name }) => name).map(({ name, again }) => ({
      path: ['sources', sources.indexOf(again), 'name'],
      message: `"${name}" is already used`,
    })),
  ];
}
