/** JSON Schemas of the fields that take one of several shapes, which decorators cannot express. */
export const TOOL_UNION_SCHEMAS = {
  idempotency: {
    description: '"header", "repeatable" or { "precheck": TOOL_ID, "settleMs"?: MS }',
    anyOf: [
      { enum: ['header', 'repeatable'] },
      {
        type: 'object',
        required: ['precheck'],
        properties: { precheck: { type: 'string' }, settleMs: { type: 'integer', minimum: 0 } },
        additionalProperties: false,
      },
    ],
  },
  confirm: {
    description: 'true, false or a test of the arguments',
    anyOf: [{ type: 'boolean' }, { type: 'object' }],
  },
} as const;
