import { printParseErrorCode, visit } from 'jsonc-parser';
import { parseJson } from '#json';
import { checkDepth, SyntaxFault, type Syntax } from './syntax.js';

/** "CommaExpected" becomes "comma expected". */
const inWords = (code: string): string => code.replace(/(?<=.)[A-Z]/g, ' $&').toLowerCase();

/** JSON with comments and trailing commas. Undefined if the text holds no value. */
export function jsonSyntax(text: string): Syntax | undefined {
  const top: Syntax[] = [];
  const open: Syntax[] = [];
  let member = { key: '', offset: 0 };
  const add = (value: Syntax): void => {
    const parent = open.at(-1);
    if (parent?.kind === 'object') parent.members.push({ ...member, value });
    else (parent?.kind === 'list' ? parent.items : top).push(value);
  };
  const begin = (value: Syntax): void => {
    add(value);
    checkDepth(open.push(value), value.offset);
  };
  visit(
    text,
    {
      onObjectBegin: (offset) => begin({ kind: 'object', offset, members: [], merged: [] }),
      onArrayBegin: (offset) => begin({ kind: 'list', offset, items: [] }),
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onObjectProperty: (key, offset) => void (member = { key, offset }),
      onLiteralValue(value: unknown, offset, length) {
        const exact = typeof value === 'number' ? parseJson(text.slice(offset, offset + length)) : value;
        add({ kind: 'scalar', offset, value: exact });
      },
      onError(code, offset) {
        throw new SyntaxFault(offset, `not valid JSON: ${inWords(printParseErrorCode(code))}`);
      },
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  return top[0];
}
