import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./button";
import { useSubmit } from "./form";
import { Notice } from "./layout";

/**
 * A modal dialog, open for as long as it is drawn. With an action it is a form, which closes when
 * `run` succeeds and shows the reason when it throws.
 */
export function Dialog(props: {
  title: string;
  onClose: () => void;
  action?: { label: string; run: () => unknown; danger?: boolean };
  /** In place of "Cancel", where that would be ambiguous. */
  closeLabel?: string;
  wide?: boolean;
  children?: ComponentChildren;
}) {
  const { action } = props;
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  // The browser's own closing gives the focus back to where it was.
  const close = () => element.current?.close();
  const { busy, problem, onSubmit } = useSubmit(async () => {
    await action?.run();
    close();
  });
  function closed() {
    // Chromium gives a text area its focus back without a caret, so that typing does nothing.
    const focused = document.activeElement;
    if (focused instanceof HTMLTextAreaElement) {
      focused.blur();
      focused.focus();
    }
    props.onClose();
  }
  useLayoutEffect(() => element.current?.showModal(), []);
  return (
    <dialog
      ref={element}
      class={props.wide ? "dialog wide" : "dialog"}
      aria-labelledby={id}
      onClose={closed}
    >
      <form class="stack" onSubmit={onSubmit}>
        <h2 id={id}>{props.title}</h2>
        {props.children}
        {problem && <Notice tone="bad">{problem}</Notice>}
        <footer class="row">
          <Button label={props.closeLabel ?? (action ? "Cancel" : "Close")} onClick={close} />
          {action && (
            <Button
              submit
              kind={action.danger ? "danger" : "primary"}
              label={action.label}
              disabled={busy}
            />
          )}
        </footer>
      </form>
    </dialog>
  );
}
