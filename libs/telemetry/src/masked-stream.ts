export interface MaskedStream {
  write(text: string): void;
  /** Passes on what was held back. A stream that was cut off is not ended, since that may be half of a value. */
  end(): void;
}

/** Replaces `values`, given longest first, in text that comes in pieces. Only what may begin a value is held back. */
export function maskedStream(values: readonly string[], mark: string, emit: (text: string) => void): MaskedStream {
  let held = '';
  const pass = (text: string, isLast: boolean): void => {
    let shown = '';
    let at = 0;
    while (at < text.length) {
      const left = text.length - at;
      const value = values.find((one) =>
        one.length <= left ? text.startsWith(one, at) : !isLast && one.startsWith(text.slice(at)),
      );
      if (value && value.length > left) break;
      shown += value ? mark : text[at];
      at += value?.length ?? 1;
    }
    held = text.slice(at);
    if (shown) emit(shown);
  };
  return {
    write: values.length === 0 ? emit : (text) => pass(held + text, false),
    end: () => pass(held, true),
  };
}
