import type { JsonText } from '#json';
import { patternOf } from './patterns.js';

/** Hiding anything shorter would mangle ordinary text, and show the secret by where the gaps are. */
export const MIN_SECRET_LENGTH = 4;
const REDACTED = '[REDACTED]';
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

export interface RedactedStream {
  write(chunk: string): void;
  end(): void;
}

/** Takes secrets out of whatever leaves this library. */
export class Redactor {
  private secrets: string[] = [];
  private compiled?: RegExp;

  reset(secrets: readonly string[]): void {
    this.secrets = [...new Set(secrets)].filter((secret) => secret.length >= MIN_SECRET_LENGTH);
    this.compiled = undefined;
  }

  private get pattern(): RegExp {
    return (this.compiled ??= patternOf(this.secrets));
  }

  finds(text: string): boolean {
    return text.search(this.pattern) >= 0;
  }

  text(text: string): string {
    return text.replace(this.pattern, REDACTED);
  }

  /** Works token by token, so that the result is still JSON. A number that is a secret becomes a string. */
  json(json: JsonText): JsonText {
    if (!this.finds(json)) return json;
    return json.replace(STRING_OR_NUMBER, (token) => {
      if (!this.finds(token)) return token;
      return JSON.stringify(this.text(token[0] === '"' ? (JSON.parse(token) as string) : token));
    });
  }

  /** Passes text on up to the last place that cannot be inside a secret, which is about a word behind. */
  stream(emit: (text: string) => void): RedactedStream {
    let held = '';
    let last = '';
    const release = (text: string): void => {
      if (text) emit(this.text(text));
    };
    return {
      write: (chunk) => {
        let cut = chunk.length;
        while (cut > 0 && !this.endsSafely(chunk[cut - 2] ?? last, chunk[cut - 1]!)) cut--;
        if (cut > 0) release(held + chunk.slice(0, cut));
        held = cut > 0 ? chunk.slice(cut) : held + chunk;
        last = chunk.at(-1) ?? last;
      },
      end: () => {
        release(held);
        held = '';
      },
    };
  }

  /** Encodings use only visible ASCII, so any other character is inside a secret only if the secret has it. */
  private endsSafely(before: string, char: string): boolean {
    if (/[!-~\ud800-\udbff]/.test(char)) return false;
    return !this.secrets.some((secret) => secret.startsWith(char) || secret.includes(before + char));
  }
}
