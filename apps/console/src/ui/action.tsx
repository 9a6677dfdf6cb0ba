import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { reloadAll } from '../api/load.js';
import { Store, useStore } from '../api/store.js';
import { Failure, type Parent } from './parts.js';

const TOAST_MS = 6000;
const toast = new Store<{ text?: string; error?: Error }>({});

interface ActionProps extends Parent {
  label: string;
  tone?: 'primary' | 'danger';
  /** Asked in a dialog first, above `children`, which may be fields. */
  question?: string;
  /** Resolves to what the user is told. */
  run(fields: Record<string, string>): Promise<string>;
}

/** A button that changes something, and says what came of it. */
export function Action({ label, tone, question, run, children }: ActionProps): JSX.Element {
  const [isBusy, setBusy] = useState(false);
  const [isAsking, setAsking] = useState(false);
  const [error, setError] = useState<Error>();
  const act = async (fields: Record<string, string>): Promise<void> => {
    if (isBusy) return;
    setBusy(true);
    try {
      toast.set({ text: await run(fields) });
      setAsking(false);
      reloadAll();
    } catch (failure) {
      if (question) setError(failure as Error);
      else toast.set({ error: failure as Error });
    }
    setBusy(false);
  };
  const press = (): void => {
    setError(undefined);
    if (question) setAsking(true);
    else void act({});
  };
  return (
    <>
      <button class={tone} aria-busy={isBusy} onClick={press}>
        {label}
      </button>
      {isAsking && (
        <Question
          text={question!}
          onClose={() => setAsking(false)}
          onSubmit={(fields) => void act(fields)}
          submit={
            <button class={tone ?? 'primary'} aria-busy={isBusy}>
              {label}
            </button>
          }
        >
          {children}
          {error && <Failure error={error} />}
        </Question>
      )}
    </>
  );
}

/** A submit handler that is given the form's fields. */
export function withFields(take: (fields: Record<string, string>) => void): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    take(Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement)) as Record<string, string>);
  };
}

interface QuestionProps extends Parent {
  text: string;
  submit: ComponentChildren;
  onClose(): void;
  onSubmit(fields: Record<string, string>): void;
}

function Question({ text, submit, onClose, onSubmit, children }: QuestionProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    // Closing it, rather than only removing it, gives the focus back.
    return () => element.close();
  }, []);
  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby={id}>
      <form class="stack" onSubmit={withFields(onSubmit)}>
        <h2 id={id}>{text}</h2>
        {children}
        <div class="row end">
          <button type="button" onClick={() => dialog.current?.close()}>
            Back
          </button>
          {submit}
        </div>
      </form>
    </dialog>
  );
}

export function Toast(): JSX.Element {
  const shown = useStore(toast);
  useEffect(() => {
    if (!shown.text && !shown.error) return;
    const timer = setTimeout(() => toast.set({}), shown.error ? 3 * TOAST_MS : TOAST_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="toast" aria-live="polite">
      {shown.error && <Failure error={shown.error} />}
      {shown.text && <div class="notice good">{shown.text}</div>}
    </div>
  );
}
