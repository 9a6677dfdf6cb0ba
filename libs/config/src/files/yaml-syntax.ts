import {
  Composer,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  Parser,
  type CST,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { checkDepth, SyntaxFault, type Syntax } from './syntax.js';

function scalarValue({ value, source, range }: Scalar.Parsed): unknown {
  if (typeof value !== 'bigint') return value;
  if (/^[+-]?0\d/.test(source)) {
    throw new SyntaxFault(range[0], `${source} would lose its leading zero; quote it, or write ${value}`);
  }
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** An alias shares its anchor's node, so nothing is expanded here. */
class Converter {
  private readonly anchors = new Map<string, Syntax>();

  convert(node: ParsedNode | null, offset: number, depth: number): Syntax {
    if (node === null) return { kind: 'scalar', offset, value: null };
    const [start] = node.range;
    if (isAlias(node)) {
      const anchored = this.anchors.get(node.source);
      if (!anchored) throw new SyntaxFault(start, `*${node.source} must come after the whole of &${node.source}`);
      return anchored;
    }
    const syntax = this.build(node, start, depth);
    if (node.anchor) this.anchors.set(node.anchor, syntax);
    return syntax;
  }

  private build(node: ParsedNode, offset: number, depth: number): Syntax {
    if (isScalar(node)) return { kind: 'scalar', offset, value: scalarValue(node) };
    checkDepth(depth + 1, offset);
    if (isMap(node)) return this.object(node, offset, depth + 1);
    const items = isSeq(node) ? node.items : [];
    return { kind: 'list', offset, items: items.map((item) => this.convert(item, offset, depth + 1)) };
  }

  private object(node: YAMLMap.Parsed, offset: number, depth: number): Syntax {
    const object: Syntax = { kind: 'object', offset, members: [], merged: [] };
    for (const pair of node.items) {
      const key = pair.key as Scalar.Parsed;
      const value = this.convert(pair.value, key.range[0], depth);
      if (key.source === '<<' && key.type === 'PLAIN') object.merged.push(value);
      else object.members.push({ key: key.source, offset: key.range[0], value });
    }
    return object;
  }
}

/** Watches the depth as it parses, since the library recurses and would overflow the stack. */
function* tokensOf(text: string): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // The stack also holds the document and the scalar being read.
    checkDepth(parser.stack.length - 2, parser.offset);
  }
  yield* parser.end();
}

/** YAML 1.2 with merge keys. Undefined if the text holds no value. */
export function yamlSyntax(text: string): Syntax | undefined {
  const composer = new Composer({
    schema: 'core',
    resolveKnownTags: false,
    intAsBigInt: true,
    stringKeys: true,
    // The library's own check takes quadratic time.
    uniqueKeys: false,
  });
  const [document, second] = composer.compose(tokensOf(text), true, text.length);
  if (second) throw new SyntaxFault(second.range[0], 'a file holds only one YAML document');
  const { contents, errors, warnings } = document!;
  const fault = errors[0] ?? warnings[0];
  if (fault) throw new SyntaxFault(fault.pos[0], `not valid YAML: ${fault.message}`);
  if (contents === null || (isScalar(contents) && contents.value === null)) return undefined;
  return new Converter().convert(contents, 0, 0);
}
