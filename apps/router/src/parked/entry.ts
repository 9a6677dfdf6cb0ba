import type { Status } from '#events';
import type { Snapshot, Step } from '#flows';

/** One flow within a transaction. */
export interface Entry extends Snapshot {
  step: Step;
  /** An input carried the flow itself. */
  brought?: boolean;
  /** As it stood in the ledger; unset if this transaction parks it. */
  before?: { status: Status; generation?: number; marks: Set<string> };
}
