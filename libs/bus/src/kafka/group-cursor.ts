import { Claim } from '../claim.js';
import type { Inbox } from '../inbox.js';
import type { StoredRecord } from '../record.js';
import type { Cursor } from './fetcher.js';
import type { Range } from './offsets.js';

/** A partition read on behalf of a group, from its committed offset or else its beginning. */
export class GroupCursor implements Cursor {
  readonly claim: Claim;
  /** Everything before this offset has been deleted. */
  trimmed = 0;
  /** The partition's end has been noted since it was last taken over. */
  located = false;

  constructor(
    readonly topic: string,
    readonly partition: number,
    committed: number,
    private readonly inbox: Inbox,
  ) {
    this.claim = new Claim(inbox, partition);
    this.claim.next = this.claim.committed = committed;
  }

  get next(): number | undefined {
    return this.located ? this.claim.next : undefined;
  }

  get wantsMore(): boolean {
    return this.inbox.empty;
  }

  locate({ start, end }: Range): void {
    const { claim } = this;
    // Past the end means that the topic was made anew or lost its tail. Reading it all again loses nothing.
    if (claim.next > end) claim.committed = -1;
    if (claim.next < start || claim.next > end) claim.next = start;
    [claim.takenAt, this.trimmed, this.located] = [end, start, true];
  }

  take(records: StoredRecord[], next: number): void {
    for (const record of records) this.inbox.add(this.claim, record);
    this.claim.next = next;
  }
}
