// Nest ships only ES modules, which jest on Node 20 cannot load: compile those, and leave CommonJS untouched.
const { createTransformer } = require('@swc/jest');

const compiler = (parser, transform) =>
  createTransformer({ swcrc: false, module: { type: 'commonjs' }, jsc: { target: 'es2022', parser, transform } });
const typescript = compiler(
  { syntax: 'typescript', decorators: true },
  { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
);
const javascript = compiler({ syntax: 'ecmascript' }, {});
const MODULE_SYNTAX = /^\s*(import|export)\b|\bimport\(/m;

module.exports = {
  process(source, path, options) {
    if (path.endsWith('.ts')) return typescript.process(source, path, options);
    return MODULE_SYNTAX.test(source) ? javascript.process(source, path, options) : { code: source };
  },
};
