import { createRequire } from 'node:module';
import { selectAll } from 'css-select';
import { isTag, type AnyNode, type Document, type Element } from 'domhandler';
import { WebError } from '../error.js';
import { parseMarkup } from '../html/dom.js';

const isPath = (selector: string): boolean => /^[/(]/.test(selector);

/** Its own types would bring the browser's globals into every project. */
interface XPath {
  evaluateXPath: ((path: string, node: unknown, facade: null, variables: null, type: number) => unknown[]) & {
    ALL_RESULTS_TYPE: number;
  };
}

/** A node in the shape that the XPath engine reads. */
interface Mirror {
  nodeType: number;
  nodeName?: string;
  localName?: string;
  namespaceURI: null;
  prefix: null;
  data?: string;
  source?: Element;
  attributes: object[];
  childNodes: Mirror[];
  parentNode?: Mirror;
  [other: string]: unknown;
}

function mirror(node: AnyNode, parentNode?: Mirror): Mirror {
  const names = { namespaceURI: null, prefix: null };
  const own: Mirror = { ...names, nodeType: node.nodeType, attributes: [], childNodes: [], parentNode };
  if ('data' in node) own.data = node.data;
  if (isTag(node)) {
    own.source = node;
    own.nodeName = own.localName = node.name;
    own.getAttribute = (name: string): string | null => node.attribs[name] ?? null;
    own.attributes = Object.entries(node.attribs).map(([name, value]) => {
      return { ...names, nodeType: 2, name, nodeName: name, localName: name, value, ownerElement: own };
    });
  }
  const children = 'children' in node ? node.children.filter(({ type }) => type !== 'directive') : [];
  own.childNodes = children.map((child) => mirror(child, own));
  for (const [at, child] of own.childNodes.entries()) {
    child.previousSibling = own.childNodes[at - 1];
    child.nextSibling = own.childNodes[at + 1];
  }
  return Object.assign(own, { firstChild: own.childNodes[0], lastChild: own.childNodes.at(-1) });
}

const mirrors = new WeakMap<Document, Mirror>();

function evaluate(path: string, document: Document): (Element | string)[] {
  const { evaluateXPath } = createRequire(import.meta.url)('fontoxpath') as XPath;
  if (!mirrors.has(document)) mirrors.set(document, mirror(document));
  const found = evaluateXPath(path, mirrors.get(document), null, null, evaluateXPath.ALL_RESULTS_TYPE);
  return found.map((item) => {
    const { source, data, value } = Object(item) as Mirror;
    return source ?? String(data ?? value ?? item);
  });
}

/** The elements that a CSS selector or an XPath finds, or the strings that an XPath yields. */
export function select(selector: string, document: Document): (Element | string)[] {
  try {
    return isPath(selector) ? evaluate(selector, document) : selectAll<AnyNode, Element>(selector, document);
  } catch (error) {
    const { message } = error as Error;
    // The XPath engine puts a drawing of the place before its message.
    throw new WebError(
      'INVALID_ARGUMENTS',
      `"${selector}" is no CSS selector or XPath: ${/XP[A-Z]{2}\d.*/.exec(message)?.[0] ?? message}`,
    );
  }
}

/** Throws if the selector cannot be parsed. */
export function checkSelector(selector: string): void {
  select(selector, parseMarkup(''));
}
