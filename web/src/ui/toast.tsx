// Short messages about what has just happened.
import { sentence } from "../lib/format";
import { Store, useStore } from "../lib/store";
import { Icon } from "./icon";
import { Notice, type Tone } from "./layout";

interface Toast {
  text: string;
  tone: Tone;
}

const MOST_SHOWN = 4;
const toasts = new Store<Toast[]>([]);
const dismiss = (gone: Toast) => toasts.set(toasts.value.filter((each) => each !== gone));

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : String(error);

export function toast(text: string, tone: Tone = "good") {
  const added = { text, tone };
  toasts.set([...toasts.value, added].slice(-MOST_SHOWN));
  // A failure stays until it has been read.
  if (tone !== "bad") setTimeout(() => dismiss(added), 6000);
}

export function toastWarnings(warnings: readonly string[]) {
  for (const warning of warnings) toast(sentence(warning), "warn");
}

export const toastError = (error: unknown) => toast(messageOf(error), "bad");

export function Toasts() {
  return (
    <div class="toasts" aria-live="polite">
      {useStore(toasts).map((each) => (
        <Notice
          key={each}
          tone={each.tone}
          actions={
            <button
              class="button quiet small icon-only"
              aria-label="Dismiss"
              onClick={() => dismiss(each)}
            >
              <Icon name="close" />
            </button>
          }
        >
          {each.text}
        </Notice>
      ))}
    </div>
  );
}
