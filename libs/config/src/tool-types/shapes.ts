import { Type } from 'class-transformer';
import {
  Allow,
  ArrayNotEmpty,
  IsArray,
  IsBoolean,
  IsIn,
  IsInt,
  IsNotEmpty,
  IsObject,
  IsOptional,
  IsString,
  Matches,
  Max,
  Min,
  ValidateNested,
} from 'class-validator';
import { AuthConfig } from './auth.js';
import { MAX_TOOL_TIMEOUT_MS, ToolBase, ToolPolicy, VARIABLE_NAME } from './common.js';
import { ModelToolConfig } from './model.js';
import { WebToolConfig } from './web.js';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;

export class HttpToolConfig extends ToolBase {
  @IsIn(['http']) type!: 'http';
  @IsString() @IsNotEmpty() endpoint!: string;
  @IsOptional() @IsIn(METHODS) method?: (typeof METHODS)[number];
  @IsOptional() @IsObject() headers?: Record<string, string>;
  @IsOptional() @IsObject() query?: Record<string, string | number | boolean>;
  @IsOptional() @Allow() bodyTemplate?: unknown;
  @IsOptional() @IsIn(['json', 'form']) bodyFormat?: 'json' | 'form';
  @IsOptional() @IsObject() @ValidateNested() @Type(() => AuthConfig) auth?: AuthConfig;
}

export class SqlToolConfig extends ToolBase {
  @IsIn(['sql']) type!: 'sql';
  @IsString() @Matches(VARIABLE_NAME) dsnEnv!: string;
  @IsString() @IsNotEmpty() statement!: string;
  @IsOptional() @IsArray() params?: unknown[];
  @IsOptional() @IsInt() @Min(1) maxRows?: number;
}

export class ShellToolConfig extends ToolBase {
  @IsIn(['shell']) type!: 'shell';
  /** The program, then its arguments. */
  @IsArray() @ArrayNotEmpty() @IsString({ each: true }) command!: string[];
  @IsOptional() @IsObject() env?: Record<string, string>;
  @IsOptional() @IsString() cwd?: string;
  @IsOptional() @Allow() stdin?: unknown;
  @IsOptional() @IsIn(['text', 'json']) output?: 'text' | 'json';
  @IsOptional() @IsInt() @Min(1) maxOutputBytes?: number;
}

export class GrpcToolConfig extends ToolBase {
  @IsIn(['grpc']) type!: 'grpc';
  /** `host:port`. */
  @IsString() @IsNotEmpty() address!: string;
  @IsString() @IsNotEmpty() proto!: string;
  @IsOptional() @IsArray() @IsString({ each: true }) includeDirs?: string[];
  /** With its package. */
  @IsString() @IsNotEmpty() service!: string;
  @IsString() @IsNotEmpty() method!: string;
  @IsOptional() @IsBoolean() plaintext?: boolean;
  @IsOptional() @IsString() @IsNotEmpty() caFile?: string;
  @IsOptional() @IsObject() metadata?: Record<string, string>;
  @IsOptional() @IsObject() requestTemplate?: Record<string, unknown>;
}

export class McpToolPolicy extends ToolPolicy {
  @IsString() @IsNotEmpty() name!: string;
}

export class McpToolConfig extends ToolBase {
  @IsIn(['mcp']) type!: 'mcp';
  @IsOptional() @IsArray() @ArrayNotEmpty() @IsString({ each: true }) command?: string[];
  @IsOptional() @IsObject() env?: Record<string, string>;
  @IsOptional() @IsString() cwd?: string;
  @IsOptional() @IsString() @IsNotEmpty() endpoint?: string;
  @IsOptional() @IsObject() headers?: Record<string, string>;
  @IsOptional() @IsObject() @ValidateNested() @Type(() => AuthConfig) auth?: AuthConfig;
  @IsOptional() @IsInt() @Min(1) @Max(MAX_TOOL_TIMEOUT_MS) discoveryTimeoutMs?: number;
  @IsOptional() @IsBoolean() trustReadOnlyHint?: boolean;
  @IsOptional() @IsArray() @ValidateNested({ each: true }) @Type(() => McpToolPolicy) tools?: McpToolPolicy[];
  /** Offers only the tools named in `tools`. */
  @IsOptional() @IsBoolean() onlyListed?: boolean;
}

export const TOOL_SHAPES = {
  http: HttpToolConfig,
  sql: SqlToolConfig,
  shell: ShellToolConfig,
  grpc: GrpcToolConfig,
  mcp: McpToolConfig,
  model: ModelToolConfig,
  web: WebToolConfig,
} as const;

export type ToolConfig = InstanceType<(typeof TOOL_SHAPES)[keyof typeof TOOL_SHAPES]>;
