import { ClaimsController } from './claims.controller.js';
import { MemoryController } from './memory.controller.js';

export const COMMONS_CONTROLLERS = [ClaimsController, MemoryController];
