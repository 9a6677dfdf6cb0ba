export interface Totals {
  tasks: number;
  failed: number;
  refused: number;
  changed: number;
  failureRate: number;
  medianMs: number | null;
  commonestFailure: string | null;
}

export interface Week extends Totals {
  since: number;
  until: number;
  candidatesFound: number;
  candidatesPromoted: number;
  openReviews: number;
  sources: (Totals & { source: string | null })[];
}

export interface Source {
  name: string;
  url: string;
  health: 'unchecked' | 'healthy' | 'failing';
  weight: number;
  pausedBy: string | null;
  checkedAt: number | null;
  failures: number;
  error: string | null;
  duePages: number;
}

export type Task = Record<'url' | 'status' | 'traceId', string> &
  Partial<Record<'source' | 'code' | 'reason' | 'correlationId', string>> &
  Partial<Record<'httpStatus' | 'waitedMs' | 'requestStartedAt' | 'requestEndedAt' | 'parsedAt', number>> & {
    queuedAt: number;
  };

export interface Candidate {
  id: string;
  url: string;
  link: { text: string };
  score: number;
  terms: { name: string; value: number; weight: number }[];
  seed: string;
  foundOn: string;
  foundAt: number;
  referrers: string[];
  status: string;
  decidedBy: string | null;
}

export interface Review {
  id: string;
  url: string;
  title?: string;
  source: string | null;
  at: number;
  missing: string[];
  notes: string[];
  fields: object;
  snapshot?: { contentType?: string; encoding: 'text' | 'base64'; body: string };
}
