import type { EventHead } from '#events';
import type { JsonText } from '#json';
import type { Bid, Need } from './types.js';

export interface InvitedTask {
  event: EventHead;
  payload: JsonText;
  need: Need;
  attempt: number;
  /** Lets the hook read the directory and the team's memory. It speaks for no run. */
  grant: string;
}

/** From a router to one agent on one host. */
export interface Invitation {
  round: string;
  agent: string;
  replyTo: string;
  limitMs: number;
  /** The agent is to stay out while a tool that it depends on is down. */
  needsTools: boolean;
  /** Left out for an agent with no `bid` hook, which accepts them all unseen. */
  tasks?: InvitedTask[];
}

export interface BidAnswer {
  accept: boolean;
  reason?: string;
}

export interface BidReply {
  round: string;
  agent: string;
  /** One for each task, null where the hook did not answer in time. `away` if it can take no work for now. */
  answers: (BidAnswer | null)[] | 'all' | 'away';
}

/** What a reply, or the lack of one, says of the round's task at `index`. */
export function bidOf(
  agent: string,
  answers: BidReply['answers'] | undefined,
  index: number,
  score: Pick<Bid, 'willingness' | 'factors' | 'capacity'>,
): Bid {
  const given = typeof answers === 'string' ? { accept: answers === 'all' } : answers?.[index];
  const answer = !given ? 'silent' : given.accept ? 'accepted' : 'declined';
  return { agent, answer, reason: given?.reason, ...score };
}

/**
 * What rounds have cost, and what the same offers would have cost otherwise. `invitations` and `replies` are the
 * messages that were really sent; each `if…` is a number of invitations, to compare with `invitations`.
 */
export const MESSAGE_COUNTS = [
  'rounds',
  'offers',
  'awards',
  'invitations',
  'replies',
  /** With a round for each task. */
  'ifUnmerged',
  /** With a round for each task, and every candidate that had room invited. */
  'ifUncapped',
  /** With a round for each task, and every live agent with the capability invited. */
  'ifBroadcast',
] as const;

export type MessageCounts = Record<(typeof MESSAGE_COUNTS)[number], number>;
