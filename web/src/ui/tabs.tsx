const steps: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

/** A row of tabs, which the arrow keys move through. The caller draws the chosen one's contents. */
export function Tabs<Id extends string>(props: {
  label: string;
  tabs: readonly { id: Id; label: string; count?: string | number }[];
  value: string;
  onChange: (id: Id) => void;
}) {
  function move(event: KeyboardEvent, from: number) {
    const step = steps[event.key];
    if (!step) return;
    const to = (from + step + props.tabs.length) % props.tabs.length;
    const sibling = (event.target as HTMLElement).parentElement?.children[to] as HTMLElement;
    sibling.focus();
    sibling.click();
  }
  return (
    <div class="tabs" role="tablist" aria-label={props.label}>
      {props.tabs.map((tab, index) => (
        <button
          key={tab.id}
          type="button"
          role="tab"
          aria-selected={tab.id === props.value}
          tabIndex={tab.id === props.value ? 0 : -1}
          onClick={() => props.onChange(tab.id)}
          onKeyDown={(event) => move(event, index)}
        >
          {tab.label}
          {tab.count !== undefined && <span class="count">{tab.count}</span>}
        </button>
      ))}
    </div>
  );
}
