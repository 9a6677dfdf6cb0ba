import type { Verdict } from '#commons';

/** Why a verdict went as it did, in a sentence about the claim that went first. */
export function groundsOf({ outcome, reason, claim, rival = claim }: Verdict): string {
  const [first, second] = outcome === 'granted' ? [claim, rival] : [rival, claim];
  switch (reason) {
    case 'held':
      return `${first.agent} is already at work on it.`;
    case 'chain':
      return `${first.agent} has the fuller chain: ${first.chain.length} against ${second.chain.length}.`;
    case 'owner':
      return `${first.agent} is the owner.`;
    case 'earlier':
      return `${first.agent} asked first.`;
    case 'overdue':
      return `${first.agent} has been passed too often to be passed again.`;
    case 'free':
      return 'No rival is left.';
    case 'deadlock':
      return outcome === 'granted'
        ? 'The claims ahead of it were waiting for it.'
        : `${first.agent} holds it and cannot end while ${second.agent} waits.`;
  }
}
