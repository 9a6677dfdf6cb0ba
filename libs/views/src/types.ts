export interface Page<T> {
  items: T[];
  nextCursor: string | null;
}

export interface Agent {
  name: string;
  status: 'up' | 'absent' | 'paused';
  hosts: number;
  held: number;
  backlogRecords?: number;
}

export interface Replay {
  replayId: string;
  action: string;
  status: 'running' | 'done' | 'cancelled';
  total: number;
  done: number;
}

export interface Confirmation {
  id: string;
  eventId: string;
  agent: string;
  toolId: string;
  args: unknown;
  status: string;
  requestedAt: number;
  expiresAt: number;
  decidedBy?: string;
  reason?: string;
}
