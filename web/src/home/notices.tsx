import { useApi } from "../api";
import { relative, timeOf } from "../lib/format";
import { Card, Empty, Paged, usePaging } from "../ui";

export function NoticesCard() {
  const paging = usePaging(5);
  const notices = useApi("/notices", { query: paging.query }, { notices: true });
  return (
    <Card flush title="Notices">
      <Paged resource={notices} paging={paging}>
        {(items) => (
          <>
            {items.length === 0 && (
              <Empty icon="done" title="No notices">
                Word of purges, quotas and maintenance arrives here.
              </Empty>
            )}
            <div class="entries">
              {items.map(({ number, time, subject, text }) => (
                <details key={number} class="letter">
                  <summary>
                    {subject} <span class="muted small nowrap">{relative(timeOf(time))}</span>
                  </summary>
                  <p>{text || "There is no more to it."}</p>
                </details>
              ))}
            </div>
          </>
        )}
      </Paged>
    </Card>
  );
}
