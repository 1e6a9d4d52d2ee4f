import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { apiUrl, type Schemas } from "../api";
import { downloadUrl } from "../files/paths";
import { sentence } from "../lib/format";
import { useVisible } from "../lib/hooks";
import { Button, Card, Notice } from "../ui";
import { Console } from "./console";

const LAST_LINES = 2000;
const DRAW_EVERY_MS = 100;

interface Followed {
  text: string;
  isCut?: boolean;
  path?: string;
  end?: Schemas["OutputEnd"];
  failure?: string;
}

function follow(job: string, stream: string, show: (followed: Followed) => void) {
  const url = apiUrl("/jobs/{job}/output/events", {
    path: { job },
    query: { stream, lines: LAST_LINES },
  });
  const source = new EventSource(url);
  const facts: Partial<Followed> = {};
  let screen: Console | undefined;
  let timer: number | undefined;

  function draw() {
    timer ??= window.setTimeout(() => {
      timer = undefined;
      show({ ...facts, text: screen?.text ?? "", isCut: screen?.isCut });
    }, DRAW_EVERY_MS);
  }
  function finish(how: Partial<Followed>) {
    source.close();
    Object.assign(facts, how);
    draw();
  }

  source.addEventListener("output", ({ data }) => {
    const piece = JSON.parse(data) as Schemas["OutputPiece"];
    if (!screen || piece.restarted) {
      screen = new Console();
      screen.isCut = piece.offset > 0;
    }
    screen.add(piece.text);
    facts.path = piece.path;
    draw();
  });
  source.addEventListener("end", ({ data }) => finish({ end: JSON.parse(data) }));
  source.addEventListener("failure", ({ data }) =>
    finish({ failure: (JSON.parse(data) as Schemas["Error"]).error.message }),
  );
  source.addEventListener("error", () => {
    if (source.readyState === EventSource.CLOSED) finish({ failure: "the output cannot be read" });
  });
  return () => {
    source.close();
    clearTimeout(timer);
  };
}

export function Output(props: { job: string; stream: "stdout" | "stderr"; isWaiting: boolean }) {
  const { job, stream } = props;
  const [{ text, isCut, path, end, failure }, setFollowed] = useState<Followed>({ text: "" });
  const [tries, setTries] = useState(0);
  const [following, setFollowing] = useState(true);
  const view = useRef<HTMLPreElement>(null);
  // Like the shared stream, this gives up its connection while the tab is out of sight.
  const visible = useVisible();
  useEffect(
    () => (visible ? follow(job, stream, setFollowed) : undefined),
    [job, stream, visible, tries],
  );
  useLayoutEffect(() => {
    if (following) view.current?.scrollTo(0, view.current.scrollHeight);
  }, [text, following]);

  if (failure && !text) {
    return (
      <Notice
        tone="warn"
        actions={<Button small label="Try again" onClick={() => setTries(tries + 1)} />}
      >
        {sentence(failure)}
      </Notice>
    );
  }
  const nothing = end
    ? (end.note ?? "the job wrote nothing here")
    : props.isWaiting
      ? "output will appear here when the job starts"
      : "nothing has been written yet";
  return (
    <Card
      flush
      actions={
        path && (
          <>
            <code class="grow muted wrap">{path}</code>
            {!following && (
              <Button small icon="down" label="Go to the end" onClick={() => setFollowing(true)} />
            )}
            <Button small download icon="download" label="Download" href={downloadUrl(path)} />
          </>
        )
      }
    >
      <pre
        ref={view}
        class="output"
        role="region"
        aria-label="Output"
        tabIndex={0}
        onScroll={({ currentTarget: box }) =>
          setFollowing(box.scrollHeight - box.scrollTop - box.clientHeight < 24)
        }
      >
        {isCut && <i>{"Only the end is shown. Download the file for all of it.\n\n"}</i>}
        {text || <i>{sentence(nothing)}</i>}
        {failure && <i>{`\n${sentence(failure)}`}</i>}
      </pre>
    </Card>
  );
}
