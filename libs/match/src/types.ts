import type { RawJson } from '#json';

export type Bound = string | number | bigint | RawJson;

export interface Operators {
  $prefix?: string;
  $exists?: boolean;
  $not?: FieldTest;
  $gt?: Bound;
  $gte?: Bound;
  $lt?: Bound;
  $lte?: Bound;
  $regex?: string;
}

/** A value means equal and a list any of. Every operator and nested field of an object must hold. */
export type FieldTest = Bound | boolean | null | readonly FieldTest[] | Operators | { [field: string]: FieldTest };

export interface MatchWhen {
  eventType?: FieldTest;
  source?: FieldTest;
  payload?: FieldTest;
}

export interface Routable {
  matchWhen: MatchWhen;
  priority?: number;
  continue?: boolean;
}
