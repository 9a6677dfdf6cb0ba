import { IsDefined, IsIn, IsOptional } from 'class-validator';
import { ENTRY_KINDS, InvalidInput, MAX_NAME_LENGTH, MAX_TIME_MS, type EntryKind } from '#commons';
import { Text, Whole } from '#config';
import { Paged } from '../http/page.js';
import { invalid } from '../http/problem.js';

class Period {
  @IsOptional() @Whole(0, MAX_TIME_MS) since?: number;
  @IsOptional() @Whole(0, MAX_TIME_MS) until?: number;
}

export class FailureQuery {
  @IsOptional() @Text(MAX_NAME_LENGTH) agent?: string;
  @IsOptional() @Text(MAX_NAME_LENGTH) action?: string;
  @IsOptional() @Text(MAX_NAME_LENGTH) target?: string;
  @IsOptional() @Whole(0, MAX_TIME_MS) since?: number;
}

class EntryFilter extends FailureQuery {
  @IsOptional() @IsIn(ENTRY_KINDS) kind?: EntryKind;
  @IsOptional() @Text(MAX_NAME_LENGTH) eventId?: string;
  @IsOptional() @Whole(0, MAX_TIME_MS) until?: number;
}
export class EntryQuery extends Paged(EntryFilter) {}

class BundleFilter extends Period {
  @IsOptional() @IsIn(ENTRY_KINDS) kind?: EntryKind;
}
export class BundleQuery extends Paged(BundleFilter) {}

class VerdictFilter extends Period {
  @IsOptional() @Text(MAX_NAME_LENGTH) agent?: string;
  @IsOptional() @Text(MAX_NAME_LENGTH) resource?: string;
  @IsOptional() @Text(MAX_NAME_LENGTH) eventId?: string;
}
export class VerdictQuery extends Paged(VerdictFilter) {}

class ClaimFilter {
  @IsOptional() @IsIn(['held', 'deferred']) state?: string;
  @IsOptional() @Whole(1, Number.MAX_SAFE_INTEGER) token?: number;
}
export class ClaimQuery extends Paged(ClaimFilter) {}

export class PlanBody {
  @IsDefined() resources!: unknown;
}

/** Input that the rules refuse becomes a problem document. */
export function accepted<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof InvalidInput ? invalid(error.field, error.problem) : error;
  }
}
