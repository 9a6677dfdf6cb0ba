import { FieldRuleConfig, shapeSchema } from '#config';
import type { FieldRule } from '#web';

export interface WebArguments {
  url: string;
  fields?: FieldRule[];
  profile?: string;
}

export const WEB_SCHEMA = {
  type: 'object',
  required: ['url'],
  additionalProperties: false,
  properties: {
    url: { type: 'string', description: 'The http(s) page, feed or file to read.' },
    fields: {
      type: 'array',
      maxItems: 100,
      items: shapeSchema(FieldRuleConfig),
      description: 'Values to pick out of the page, by CSS or XPath selectors.',
    },
    profile: { type: 'string', description: "The name of one of the tool's header profiles." },
  },
};
