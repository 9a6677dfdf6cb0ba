import { createReadStream } from 'node:fs';
import { relative } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf } from '#support';
import type { Finding, Problem } from '../problem.js';
import { jsonSyntax } from './json-syntax.js';
import { findPlace, locator } from './places.js';
import { PlainData } from './plain-data.js';
import { SyntaxFault } from './syntax.js';
import { yamlSyntax } from './yaml-syntax.js';

const MAX_FILE_MIB = 4;
const MAX_FILE_BYTES = MAX_FILE_MIB * 1024 * 1024;

export interface ConfigFile {
  /** Undefined if the file could not be parsed; otherwise sound only if there are no problems. */
  value?: unknown;
  problems: Problem[];
}

type Validate = (value: unknown) => Finding[];

function parse(file: string, text: string, validate: Validate): ConfigFile {
  const locate = locator(file, text);
  try {
    const garbled = text.search(/[\0\uFFFD]/);
    if (garbled >= 0) throw new SyntaxFault(garbled, 'not valid text; save the file as UTF-8');
    const syntax = /\.ya?ml$/i.test(file) ? yamlSyntax(text) : jsonSyntax(text);
    const data = new PlainData(locate);
    const value = syntax ? data.build(syntax) : {};
    const invalid = validate(value).map(({ path, message }) => ({
      place: findPlace(value as object, path) ?? locate(0, path),
      message,
    }));
    return { value, problems: [...data.problems, ...invalid] };
  } catch (error) {
    if (!(error instanceof SyntaxFault)) throw error;
    return { problems: [{ place: locate(error.offset), message: error.message }] };
  }
}

/** Reads and validates a JSON or YAML file. One that holds no value reads as `{}`. */
export async function readConfigFile(dir: string, path: string, validate: Validate): Promise<ConfigFile> {
  const file = relative(dir, path);
  let bytes: Buffer;
  try {
    bytes = await buffer(createReadStream(path, { end: MAX_FILE_BYTES }));
  } catch (error) {
    return { problems: [{ message: `${file}: cannot be read (${messageOf(error)})` }] };
  }
  if (bytes.length > MAX_FILE_BYTES) {
    return { problems: [{ message: `${file}: larger than ${MAX_FILE_MIB} MiB; split it into several files` }] };
  }
  return parse(file, legacyHookDecode(bytes, 'utf-8').replace(/\r\n?/g, '\n'), validate);
}
