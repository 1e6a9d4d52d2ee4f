import { useEffect, useRef, useState } from "preact/hooks";
import { now } from "./format";

/** A string, once it has stopped changing, as when someone pauses in their typing. */
export function useSettled(value: string, delayMs = 250): string {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return settled;
}

/** Calls `tick` every so many seconds while the tab is in sight. Null stops it. */
export function useInterval(seconds: number | null, tick: () => void) {
  const latest = useRef(tick);
  latest.current = tick;
  useEffect(() => {
    if (seconds === null) return;
    const timer = setInterval(() => document.hidden || latest.current(), seconds * 1000);
    return () => clearInterval(timer);
  }, [seconds]);
}

/** The time, in a component that is drawn again every so many seconds. */
export function useNow(seconds: number | null): number {
  const [, setTime] = useState(0);
  useInterval(seconds, () => setTime(now()));
  return now();
}

/** Whether the tab is in sight. */
export function useVisible(): boolean {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = () => setVisible(!document.hidden);
    document.addEventListener("visibilitychange", update);
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  return visible;
}
