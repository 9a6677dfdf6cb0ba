import type { Operation } from '../http/endpoint.js';
import { array, object, TEXT, WHOLE } from '../http/schemas.js';

export const FLAG = { type: 'boolean' };
export const ROUTE = { type: 'object', description: 'A route, as schemas/routes.schema.json describes it.' };
export const ROUTES = object({ routes: array(ROUTE) }, ['routes']);
export const SUMMARY = object({ added: array(TEXT), changed: array(TEXT), removed: array(TEXT), reordered: FLAG });

export const DIFF = object(
  {
    routes: array(
      object(
        {
          routeId: TEXT,
          change: { enum: ['added', 'changed', 'removed'] },
          fields: array(TEXT),
          before: ROUTE,
          after: ROUTE,
        },
        ['routeId', 'change', 'fields'],
      ),
    ),
    reordered: FLAG,
  },
  ['routes', 'reordered'],
);

export const CHANGED: Operation['responses'] = [
  [
    200,
    'The revision now in force.',
    object({ revision: WHOLE, routes: array(ROUTE), changes: SUMMARY, warnings: array(TEXT), behind: array(TEXT) }, [
      'revision',
      'routes',
    ]),
  ],
];
