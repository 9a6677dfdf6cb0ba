import { Commons1798762200000 } from './commons.js';
import { ControlPlane1798761700000 } from './control-plane.js';
import { Cron1798761800000 } from './cron.js';
import { Spine1798761600000 } from './spine.js';
import { Stats1798762050000 } from './stats.js';
import { Team1798762300000 } from './team.js';
import { Web1798761900000 } from './web.js';

/** The ledger's format version is the last of these. A released migration never changes. */
export const MIGRATIONS = [
  Spine1798761600000,
  ControlPlane1798761700000,
  Cron1798761800000,
  Web1798761900000,
  Stats1798762050000,
  Commons1798762200000,
  Team1798762300000,
];
