import type { HotState } from '#state';

/** What the tool-proxy lends to its web tools. */
export interface WebHost {
  readonly hot: HotState;
}
