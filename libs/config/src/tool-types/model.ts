import { Type } from 'class-transformer';
import {
  IsArray,
  IsBoolean,
  IsIn,
  IsInt,
  IsNotEmpty,
  IsNumber,
  IsObject,
  IsOptional,
  IsString,
  Matches,
  Min,
  ValidateNested,
} from 'class-validator';
import { ToolBase, VARIABLE_NAME } from './common.js';

export const MODEL_PRESETS_MS = { short: 120_000, medium: 180_000, long: 240_000 } as const;

export class ModelPrice {
  @IsNumber() @Min(0) inputUsdPerMillion!: number;
  @IsNumber() @Min(0) outputUsdPerMillion!: number;
}

export class ModelToolConfig extends ToolBase {
  @IsIn(['model']) type!: 'model';
  @IsIn(['openai', 'anthropic']) provider!: 'openai' | 'anthropic';
  /** The API's base URL, up to and including its version. */
  @IsString() @IsNotEmpty() endpoint!: string;
  @IsString() @IsNotEmpty() model!: string;
  @IsOptional() @IsString() @Matches(VARIABLE_NAME) apiKeyEnv?: string;
  /** While that variable is unset, requests go without a key and the tool is not disabled. */
  @IsOptional() @IsBoolean() apiKeyOptional?: boolean;
  @IsOptional() @IsObject() headers?: Record<string, string>;
  /** Further members of the request's body, in the provider's own words. */
  @IsOptional() @IsObject() parameters?: Record<string, unknown>;
  @IsOptional() @IsIn(Object.keys(MODEL_PRESETS_MS)) preset?: keyof typeof MODEL_PRESETS_MS;
  @IsOptional() @IsInt() @Min(1) maxOutputTokens?: number;
  @IsOptional() @IsIn(['max_tokens', 'max_completion_tokens']) maxTokensField?: 'max_tokens' | 'max_completion_tokens';
  @IsOptional() @IsInt() @Min(1) maxInputBytes?: number;
  @IsOptional() @IsIn(['reject', 'trim']) whenTooLarge?: 'reject' | 'trim';
  @IsOptional() @IsObject() @ValidateNested() @Type(() => ModelPrice) price?: ModelPrice;
  /** Other model tools, tried in order inside this tool's timeout. */
  @IsOptional() @IsArray() @IsString({ each: true }) fallbacks?: string[];
  /** How long this model may take before the next in a chain is tried. */
  @IsOptional() @IsInt() @Min(1) attemptTimeoutMs?: number;
  @IsOptional() @IsString() @IsNotEmpty() fallbackReply?: string;
}
