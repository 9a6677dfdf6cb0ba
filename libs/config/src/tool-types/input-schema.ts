import { Ajv, type Options, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';

/** Schemas from MCP servers carry keywords of their own, and two tools may share an `$id`. */
const OPTIONS: Options = { strict: false, logger: false, addUsedSchema: false, ownProperties: true };
let draft7: Ajv | undefined;
let draft2020: Ajv | undefined;

/** JSON Schema 2020-12, or draft 7 where `$schema` names that or an older one. Throws if the schema is invalid. */
export function compileInputSchema({ $schema, $async: _async, ...schema }: Record<string, unknown>): ValidateFunction {
  const ajv = /draft-0\d/.test(String($schema))
    ? (draft7 ??= formats.default(new Ajv(OPTIONS)))
    : (draft2020 ??= formats.default(new Ajv2020(OPTIONS)));
  try {
    return ajv.compile(schema);
  } finally {
    // Ajv would keep every schema for good, and a server's are compiled again at each discovery.
    ajv.removeSchema(schema);
  }
}
