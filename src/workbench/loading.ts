import { useEffect, useRef, useState } from 'preact/hooks';
import { getJson } from './api.ts';

export interface Loaded<T> {
  /** The previous value stays while the next one loads. */
  value?: T;
  /** The last value, even after a later load has failed or been cancelled. */
  last?: T;
  error?: Error;
  isCancelled?: boolean;
  busy: boolean;
  cancel: () => void;
}

/** Loads whenever an input changes, and cancels the previous load. Without `load`, there is no value. */
export function useLoaded<T>(
  load: ((signal: AbortSignal) => Promise<T>) | undefined,
  inputs: unknown[],
  delayMs = 0,
): Loaded<T> {
  const [state, setState] = useState<Omit<Loaded<T>, 'cancel'>>({ busy: load !== undefined });
  const running = useRef<AbortController | undefined>(undefined);
  useEffect(() => {
    if (!load) return setState({ busy: false });
    const controller = (running.current = new AbortController());
    const { signal } = controller;
    const settle = (outcome: object): void =>
      void (signal.aborted || setState(({ last }) => ({ last, ...outcome, busy: false })));
    setState(({ value, last }) => ({ value, last, busy: true }));
    const timer = setTimeout(() => {
      load(signal).then(
        (value) => settle({ value, last: value }),
        (error: unknown) => settle({ error }),
      );
    }, delayMs);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, inputs);
  function cancel(): void {
    running.current?.abort();
    setState(({ last }) => ({ last, isCancelled: true, busy: false }));
  }
  return { ...state, cancel };
}

const REFRESH_MS = 10_000;

/** Calls `refresh` after a pause, unless it is held or the tab is hidden. */
export function useRefresh(refresh: () => void, isHeld: boolean): void {
  useEffect(() => {
    if (isHeld) return undefined;
    const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
    return () => clearInterval(timer);
  }, [isHeld]);
}

/** Loads a path of the API, again whenever an input changes, and after a failure. With `staysFresh`, also after a success. */
export function useJson<T>(path: string, inputs: unknown[] = [], staysFresh = false): Loaded<T> {
  const [round, setRound] = useState(0);
  const loaded = useLoaded((signal) => getJson<T>(path, signal), [...inputs, round]);
  useRefresh(() => setRound((each) => each + 1), loaded.busy || !(loaded.error ?? staysFresh));
  return { ...loaded, value: loaded.last };
}
