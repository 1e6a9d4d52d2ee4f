import { useId, useMemo, useRef } from "preact/hooks";
import "./editor.css";

/** A plain editor with line numbers. Tab types a tab, unless it follows Escape. */
export function Editor(props: {
  label: string;
  value: string;
  onChange: (value: string) => void;
  readOnly?: boolean;
  /** As high as the window allows. Only then does it take the Tab key. */
  tall?: boolean;
}) {
  const id = useId();
  const gutter = useRef<HTMLPreElement>(null);
  const lastKey = useRef("");
  const lines = props.value.split("\n").length;
  const numbers = useMemo(
    () => Array.from({ length: lines }, (_, index) => index + 1).join("\n"),
    [lines],
  );
  const takesTab = props.tall && !props.readOnly;

  function press(event: KeyboardEvent) {
    if (takesTab && event.key === "Tab" && !event.shiftKey && lastKey.current !== "Escape") {
      event.preventDefault();
      // No other way of inserting text keeps the history of undoing.
      document.execCommand("insertText", false, "\t");
    }
    lastKey.current = event.key;
  }

  return (
    <div class={props.tall ? "editor tall" : "editor"}>
      <pre ref={gutter} aria-hidden="true">
        {numbers}
      </pre>
      <textarea
        aria-label={props.label}
        aria-describedby={takesTab ? id : undefined}
        wrap="off"
        spellcheck={false}
        autocapitalize="off"
        autocorrect="off"
        readOnly={props.readOnly}
        value={props.value}
        onInput={(event) => props.onChange(event.currentTarget.value)}
        onKeyDown={press}
        onScroll={(event) => gutter.current?.scrollTo(0, event.currentTarget.scrollTop)}
      />
      <span id={id} hidden>
        Press Escape and then Tab to leave the editor.
      </span>
    </div>
  );
}
