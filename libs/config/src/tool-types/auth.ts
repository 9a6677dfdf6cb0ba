import { IsIn, IsNotEmpty, IsOptional, IsString, Matches } from 'class-validator';
import { VARIABLE_NAME } from './common.js';

export const AUTH_FIELDS = {
  bearer: { required: ['tokenEnv'], optional: [] },
  basic: { required: ['username', 'passwordEnv'], optional: [] },
  oauth2: { required: ['tokenUrl', 'clientId', 'clientSecretEnv'], optional: ['scope', 'audience', 'clientAuth'] },
} as const;

/** AUTH_FIELDS says which fields go with which type. */
export class AuthConfig {
  @IsIn(Object.keys(AUTH_FIELDS)) type!: keyof typeof AUTH_FIELDS;
  @IsOptional() @IsString() @Matches(VARIABLE_NAME) tokenEnv?: string;
  @IsOptional() @IsString() @IsNotEmpty() username?: string;
  @IsOptional() @IsString() @Matches(VARIABLE_NAME) passwordEnv?: string;
  @IsOptional() @IsString() @IsNotEmpty() tokenUrl?: string;
  @IsOptional() @IsString() @IsNotEmpty() clientId?: string;
  @IsOptional() @IsString() @Matches(VARIABLE_NAME) clientSecretEnv?: string;
  @IsOptional() @IsString() scope?: string;
  @IsOptional() @IsString() audience?: string;
  /** Where the token request carries the client's id and secret. */
  @IsOptional() @IsIn(['basic', 'body']) clientAuth?: 'basic' | 'body';
}
