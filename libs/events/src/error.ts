/** Why a call or a run failed, in a form that a program, a model or a person can act on. */
export interface ReachError {
  code: string;
  message: string;
  retryable: boolean;
  /** Where it stopped, such as `validate`, `connect`, `discover` or `request`. */
  stage?: string;
  toolId?: string;
  field?: string;
  /** The downstream's own status. */
  status?: number;
  /** How long the downstream asked to be left alone. */
  retryAfterMs?: number;
  /** For a budget stop: its layer, the limit's name and value, and the amount used. */
  layer?: 'input' | 'timeout' | 'loop' | 'deadline';
  budget?: string;
  limit?: number;
  used?: number;
}

/** What a model call consumed. */
export interface Usage {
  tokens: number;
  costMicroUsd: number;
}

export function permanent(code: string, message: string, details?: Partial<ReachError>): ReachError {
  return { code, message, retryable: false, ...details };
}

export function retryable(code: string, message: string, details?: Partial<ReachError>): ReachError {
  return { code, message, retryable: true, ...details };
}
