import { ArrayMaxSize, IsArray, IsNumber, IsOptional, IsString, Length, Matches, Max, Min } from 'class-validator';
import { isJsonObject, type JsonObject } from '#json';
import type { Factors, Profile } from '#team';
import type { Finding } from './problem.js';
import { CAPABILITY } from './route-shapes.js';
import { ObjectOf, Text, Whole, YEAR_SEC } from './shape/decorators.js';

const each = { each: true };

export class ProfileConfig implements Profile {
  @IsOptional() @Text(128) role?: string;
  @IsOptional() @IsArray() @ArrayMaxSize(100) @IsString(each) @Matches(CAPABILITY, each) capabilities?: string[];
  /** Paths, which nest at `/`. */
  @IsOptional() @IsArray() @ArrayMaxSize(100) @IsString(each) @Length(1, 512, each) ownedResources?: string[];
  /** Event types or capabilities. */
  @IsOptional() @IsArray() @ArrayMaxSize(100) @IsString(each) @Length(1, 256, each) preferredTasks?: string[];
}

class WeightsConfig {
  @IsOptional() @IsNumber() @Min(0) @Max(1000) match?: number;
  @IsOptional() @IsNumber() @Min(0) @Max(1000) load?: number;
  @IsOptional() @IsNumber() @Min(0) @Max(1000) success?: number;
  @IsOptional() @IsNumber() @Min(0) @Max(1000) resources?: number;
}

export class TeamConfig {
  @IsOptional() @ObjectOf(WeightsConfig) weights?: WeightsConfig;
  /** The most agents that one round invites. */
  @IsOptional() @Whole(1, 100) maxCandidates?: number;
  /** How long each has to answer. */
  @IsOptional() @Whole(10, 60_000) bidMs?: number;
  /** The most tasks that share one round. */
  @IsOptional() @Whole(1, 500) maxRoundTasks?: number;
  /** The age at which an outcome or a rating counts half. */
  @IsOptional() @Whole(1, YEAR_SEC) halfLifeSec?: number;
}

export type TeamSettings = Required<Omit<TeamConfig, 'weights'>> & { weights: Factors };

export const DEFAULT_TEAM: TeamSettings = {
  weights: { match: 0.3, load: 0.3, success: 0.3, resources: 0.1 },
  maxCandidates: 5,
  bidMs: 2000,
  maxRoundTasks: 100,
  halfLifeSec: 86_400,
};

/** A target names an agent or a capability, and only the latter has a task to describe. */
export function targetFindings({ targets }: JsonObject): Finding[] {
  return (Array.isArray(targets) ? targets : []).flatMap((target: unknown, at): Finding[] => {
    if (!isJsonObject(target)) return [];
    if ((target.agent === undefined) === (target.capability === undefined))
      return [{ path: ['targets', at], message: 'needs either an "agent" or a "capability"' }];
    return ['resources', 'expectedMs']
      .filter((key) => target[key] !== undefined && target.capability === undefined)
      .map((key) => ({ path: ['targets', at, key], message: 'goes only with a "capability"' }));
  });
}
