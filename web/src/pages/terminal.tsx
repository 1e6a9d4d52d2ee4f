import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { address, navigate } from "../frame/router";
import { useStore } from "../lib/store";
import { Shell, shells } from "../terminal/shell";
import "../terminal/terminal.css";
import { Button, Card, Empty, Notice, PageHeader, Tabs } from "../ui";

const TOUCH_KEYS = {
  Esc: "\x1b",
  Tab: "\t",
  "Ctrl+C": "\x03",
  "Ctrl+D": "\x04",
  Up: "\x1b[A",
  Down: "\x1b[B",
};

// A terminal measures its characters once, so their typeface must be there first.
await document.fonts.load('13px "Plex Mono"').catch(() => null);

function Screen({ shell, onReplace }: { shell: Shell; onReplace: () => void }) {
  const holder = useRef<HTMLDivElement>(null);
  const ending = useStore(shell.ending);
  useEffect(() => (holder.current ? shell.showIn(holder.current) : undefined), [shell]);
  return (
    <>
      {ending && (
        <Notice actions={<Button small label="Start another" onClick={onReplace} />}>
          {ending}
        </Notice>
      )}
      <div ref={holder} class="shell" />
      <div class="row touch-keys">
        {Object.entries(TOUCH_KEYS).map(([label, key]) => (
          <Button key={label} small label={label} onClick={() => shell.press(key)} />
        ))}
      </div>
    </>
  );
}

export default function TerminalPage() {
  const all = useStore(shells);
  const [chosen, setChosen] = useState<string>();
  const shell = all.find(({ id }) => id === chosen) ?? all.at(-1);
  const start = () => setChosen(new Shell().id);
  useLayoutEffect(() => {
    const folder = address.value.searchParams.get("folder") ?? undefined;
    if (folder || shells.value.length === 0) setChosen(new Shell(folder).id);
    if (folder) navigate("/terminal", { replace: true });
  }, []);
  function replace() {
    shell?.close();
    start();
  }
  return (
    <>
      <PageHeader
        title="Terminal"
        lede="Your login shell. It lasts while this tab is open. Shift+Tab leaves it."
      >
        {shell && <Button icon="close" label="End this shell" onClick={() => shell.close()} />}
        <Button icon="plus" label="New shell" onClick={start} />
      </PageHeader>
      {shell ? (
        <>
          <Tabs
            label="Shells"
            tabs={all.map(({ id }) => ({ id, label: `Shell ${id}` }))}
            value={shell.id}
            onChange={setChosen}
          />
          <Screen shell={shell} onReplace={replace} />
        </>
      ) : (
        <Card>
          <Empty icon="terminal" title="No shell is open">
            Start one to run commands as you would over ssh.
          </Empty>
        </Card>
      )}
    </>
  );
}
