import { WebDocumentsController } from './documents.controller.js';
import { WebQueuesController } from './queues.controller.js';
import { WebReportsController } from './reports.controller.js';
import { WebSourcesController } from './sources.controller.js';

export const WEB_CONTROLLERS = [
  WebDocumentsController,
  WebQueuesController,
  WebReportsController,
  WebSourcesController,
];
