import { DirectoryController } from './directory.controller.js';
import { NegotiationsController } from './negotiations.controller.js';

export const TEAM_CONTROLLERS = [DirectoryController, NegotiationsController];
