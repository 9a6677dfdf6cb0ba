import { Controller } from '@nestjs/common';
import { ArrayMaxSize, IsArray, IsOptional, IsString, Length } from 'class-validator';
import { Text, Whole } from '#config';
import { ApiKeys, type Principal } from '../http/api-keys.js';
import { Endpoint, Input } from '../http/endpoint.js';
import { Caller } from '../http/input.js';
import { object, TEXT, WHOLE } from '../http/schemas.js';

const DEFAULT_TTL_SEC = 900;

class TokenRequest {
  @Text(1024) correlationId!: string;
  @IsOptional() @Whole(1, 3600) ttlSec?: number;
  /** Whose chunks and outputs it may see. It has no default, since most agents do not speak to end users. */
  @IsArray() @ArrayMaxSize(20) @IsString({ each: true }) @Length(1, 128, { each: true }) agents!: string[];
}

@Controller()
export class StreamTokensController {
  constructor(private readonly keys: ApiKeys) {}

  @Endpoint({
    method: 'POST',
    path: '/v1/stream/tokens',
    summary: 'Make a short-lived token with which a browser can follow one correlationId',
    scopes: ['read'],
    narrowedBy: 'sources',
    body: TokenRequest,
    responses: [[201, 'The token.', object({ token: TEXT, expiresAt: WHOLE }, ['token', 'expiresAt'])]],
  })
  issue(@Caller() caller: Principal, @Input() { correlationId, ttlSec, agents }: TokenRequest): object {
    const expiresAt = Math.min(Date.now() + 1000 * (ttlSec ?? DEFAULT_TTL_SEC), caller.expiresAt ?? Infinity);
    const { sources, keyId } = caller;
    const token = this.keys.issueToken({ correlationId, agents, sources, expiresAt, keyId });
    return { token, expiresAt };
  }
}
