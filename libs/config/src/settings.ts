import { IsArray, IsBoolean, IsNumber, IsPositive, IsOptional, IsString, Length } from 'class-validator';
import { AGENT_NAME } from './route-shapes.js';
import { MAX_TIMER_MS, ObjectOf, RecordOf, Whole, YEAR_SEC } from './shape/decorators.js';
import { DEFAULT_TEAM, ProfileConfig, TeamConfig, type TeamSettings } from './team-shapes.js';
import type { TriggerConfig } from './trigger-shapes.js';

const MIB = 1024 * 1024;

export class AgentSettings {
  /** Hosted elsewhere: its work is held while it is absent. */
  @IsOptional() @IsBoolean() remote?: boolean;
  @IsOptional() @Whole(1, 100_000) concurrency?: number;
  /** Slots that only high-priority events may use. */
  @IsOptional() @Whole(0, 100_000) reservedHigh?: number;
  /** Drops low-priority events that were queued for longer. */
  @IsOptional() @Whole(1, YEAR_SEC * 1000) shedLowAfterMs?: number;
  /** Runs that may start each second, across all hosts. */
  @IsOptional() @IsNumber() @IsPositive() rateLimitPerSec?: number;
  /** Stands in for the executor's own. A remote agent has no other. */
  @IsOptional() @ObjectOf(ProfileConfig) profile?: ProfileConfig;
}

class ResourceSettings {
  /** What the amounts of the counted claims that are held at once may add up to. */
  @Whole(1, Number.MAX_SAFE_INTEGER) capacity!: number;
}

class LimitsConfig {
  @IsOptional() @Whole(1, 2 * MIB) eventBytes?: number;
  @IsOptional() @Whole(1, 2 * MIB) argumentBytes?: number;
  @IsOptional() @Whole(1, 2 * MIB) resultBytes?: number;
  @IsOptional() @Whole(1, 100_000) batchEvents?: number;
  @IsOptional() @Whole(1, 256 * MIB) batchBytes?: number;
  @IsOptional() @Whole(2, 512) nesting?: number;
}

export class SettingsFile {
  @IsOptional() @IsString() $schema?: string;
  @IsOptional() @RecordOf(AgentSettings, AGENT_NAME) agents?: Record<string, AgentSettings>;
  @IsOptional() @RecordOf(ResourceSettings, /^.{1,512}$/) resources?: Record<string, ResourceSettings>;
  /** Each item's `type` picks its shape. */
  @IsOptional() @IsArray() triggers?: TriggerConfig[];
  @IsOptional() @ObjectOf(LimitsConfig) limits?: LimitsConfig;
  @IsOptional() @ObjectOf(TeamConfig) team?: TeamConfig;
  @IsOptional() @Whole(1, 3660) retentionDays?: number;
  @IsOptional() @Whole(1, 1000) partitions?: number;
  @IsOptional() @Whole(1, 1_000_000_000) maxClaims?: number;
  @IsOptional() @Whole(1, 256) executorThreads?: number;
  @IsOptional() @Whole(100, 3_600_000) leaseMs?: number;
  @IsOptional() @Whole(0, MAX_TIMER_MS) drainMs?: number;
  @IsOptional() @Whole(0, MAX_TIMER_MS) maxRetryAfterMs?: number;
  @IsOptional() @Whole(1, YEAR_SEC) sessionTtlSec?: number;
  /** Fields to hide wherever they are shown, such as `ssn` or `card.number`. */
  @IsOptional() @IsArray() @IsString({ each: true }) @Length(1, 200, { each: true }) mask?: string[];
}

export type Limits = Required<LimitsConfig>;
export type Settings = Required<Omit<SettingsFile, '$schema' | 'limits' | 'team'>> & {
  limits: Limits;
  team: TeamSettings;
};

export const DEFAULT_SETTINGS: Settings = {
  agents: {},
  resources: {},
  triggers: [],
  limits: {
    eventBytes: MIB,
    argumentBytes: MIB,
    resultBytes: MIB,
    batchEvents: 10_000,
    batchBytes: 16 * MIB,
    nesting: 64,
  },
  team: DEFAULT_TEAM,
  retentionDays: 30,
  partitions: 6,
  maxClaims: 1_000_000,
  executorThreads: 8,
  leaseMs: 10_000,
  drainMs: 1_800_000,
  maxRetryAfterMs: 3_600_000,
  sessionTtlSec: 86_400,
  mask: [],
};

export function withDefaults({ $schema: _schema, agents, limits, team, ...rest }: SettingsFile): Settings {
  return {
    ...DEFAULT_SETTINGS,
    ...rest,
    // No prototype, so that looking up an agent called "constructor" finds nothing.
    agents: Object.assign(Object.create(null) as Settings['agents'], agents),
    limits: { ...DEFAULT_SETTINGS.limits, ...limits },
    team: { ...DEFAULT_TEAM, ...team, weights: { ...DEFAULT_TEAM.weights, ...team?.weights } },
  };
}
