import { Spine1798761600000 } from './spine.js';

/** The ledger's format version is the last of these. A released migration never changes. */
export const MIGRATIONS = [Spine1798761600000];
