export interface FileFacts {
  /** The digest of this replica's route files. */
  mine: string;
  /** What they held before they were edited under this replica. */
  before: string | undefined;
  /** The files that were applied last, by any replica. */
  last: string | null;
  /** `mine` has been applied at some time. */
  isKnown: boolean;
  /** Another replica with the `last` files may be running. */
  lastIsHeld: boolean;
}

/**
 * What a replica does about its route files. Files that were in force once before mean either a revert or an old
 * replica in a rolling update; a revert is an edit of the latest files, or outlives every replica that has them.
 */
export function fileTurn({ mine, before, last, isKnown, lastIsHeld }: FileFacts): 'unchanged' | 'apply' | 'wait' {
  if (mine === last) return 'unchanged';
  return !isKnown || before === last || !lastIsHeld ? 'apply' : 'wait';
}
